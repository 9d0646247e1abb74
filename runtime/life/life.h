/* When a process is measured. It starts dormant. Linking an OpenMP runtime starts the measurement,
 * so that serial code before the first region counts, but only using OpenMP or MPI, or being the
 * program of `headroom run`, gives a profile. MPI_Init starts the window afresh. */
#ifndef HR_LIFE_H
#define HR_LIFE_H

#include "runtime/life/output.h"

/* Other libraries' constructors may reach us before ours has run. Later calls do nothing. */
void hr_begin_process(void);

/* False in a dormant process, after the end, and in a forked child. Safe in a signal handler. */
bool hr_is_measuring(void);

/* Whether this is the process that measures, and not a child of vfork. Safe in a signal handler. */
bool hr_is_own_process(void);

/* False if the process is not to be profiled at all. */
bool hr_may_measure(void);

void hr_openmp_used(void);

/* The process uses an MPI that we cannot measure. Its waits would look like work, so it gets no
 * profile. */
void hr_give_up(void);

/* Before and after the real MPI_Init. The new window is left paused. */
HR_EXPORT void hr_mpi_starting(void);
HR_EXPORT void hr_mpi_prepare(const struct hr_world *world);

/* After hr_window_close, fills an empty profile, which the caller frees. Also saves it in the
 * spool, unless that fails. */
HR_EXPORT void hr_mpi_ending(struct hr_profile *snapshot);

/* Saves what there is, as the process is about to end in an unusual way. */
HR_EXPORT void hr_mpi_aborting(int code);

/* The process is in exit or _exit. */
void hr_process_exiting(int status, bool may_spawn);

/* Seconds since 1970 at which the process started, and since then. */
double hr_process_start_unix_s(void);
double hr_process_age_s(void);

#endif
