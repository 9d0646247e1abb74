/* The names of the programs that start other programs. */
#ifndef HR_FORMAT_LAUNCHERS_H
#define HR_FORMAT_LAUNCHERS_H

#include <stdbool.h>

enum hr_launcher_name {
    HR_NO_LAUNCHER,
    HR_WRAPPER, /* Runs a command or a script: a shell, `env`, `sbatch`, `numactl`. */
    /* This and those below start the ranks of a job. */
    HR_MPIRUN,
    HR_MPIEXEC,
    HR_OPEN_MPI_LAUNCHER, /* What Open MPI's mpirun is a link to. */
    HR_SRUN,
    HR_SITE_LAUNCHER, /* That of some vendor or site, whose options Headroom does not know. */
};

/* Goes by the part of `program` after its last slash. */
enum hr_launcher_name hr_launcher_named(const char *program);

static inline bool hr_starts_ranks(const char *program) {
    return hr_launcher_named(program) > HR_WRAPPER;
}

#endif
