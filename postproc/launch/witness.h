/* Tells whether a signal was for us alone, or one that a terminal, `timeout` or Slurm has sent to
 * the whole job. The command must not get that one twice: mpirun and GROMACS take a second as an
 * order to stop at once. The witness is an idle process beside us, which gets only the second kind.
 */
#ifndef HR_LAUNCH_WITNESS_H
#define HR_LAUNCH_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct hr_witness {
    pid_t pid; /* Negative if it could not start; it has then seen nothing. */
    int socket;
};

/* The signals to ask about must be blocked. */
struct hr_witness hr_witness_start(void);

/* Waits a moment, since Slurm signals processes one by one. */
bool hr_witness_saw(const struct hr_witness *witness, int signal);

void hr_witness_stop(const struct hr_witness *witness);

#endif
