/* Starts a layout with srun, mpirun or the user's launcher, with each thread on its own core. */
#ifndef HR_POSTPROC_LAUNCH_SWEEP_LAUNCHER_H
#define HR_POSTPROC_LAUNCH_SWEEP_LAUNCHER_H

#include "postproc/launch/sweep/allocation.h"
#include "postproc/launch/sweep/placeholders.h"

enum hr_launcher_kind {
    HR_LAUNCHER_NONE,
    HR_LAUNCHER_SRUN,
    HR_LAUNCHER_OPEN_MPI,
    HR_LAUNCHER_HYDRA,
    HR_LAUNCHER_USER, /* Its words are all that there is: binding is left to the user. */
};

struct hr_launcher {
    enum hr_launcher_kind kind;
    GStrv words; /* Owned. */
    int cores;   /* Usable on this machine; 0 in an allocation, where Slurm knows. */
    struct hr_job_allocation allocation; /* Set only for srun. */
};

/* `wanted` is the value of --launcher, or NULL to choose one for `command`. */
bool hr_launcher_choose(const char *wanted, bool sweeps_ranks, const char *const *command,
                        struct hr_launcher *launcher, struct hr_error *error);
void hr_launcher_clear(struct hr_launcher *launcher);

/* Whether the layout is known to have more threads than there are cores. It then runs unbound. */
bool hr_oversubscribed(const struct hr_launcher *launcher, struct hr_job_layout layout);

/* For a line of progress: how the layout's threads have to share cores, or "" if they do not. */
const char *hr_crowding_remark(const struct hr_launcher *launcher, struct hr_job_layout layout);

/* Appends the words that come before the program. */
void hr_launcher_append(const struct hr_launcher *launcher, struct hr_job_layout layout,
                        GPtrArray *command);

/* This process's environment with the layout's OpenMP settings. The caller frees it. */
GStrv hr_launcher_environment(const struct hr_launcher *launcher, struct hr_job_layout layout);

#endif
