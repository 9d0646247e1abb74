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

/* The program has finalised all that it started of MPI, but may start it again; or has done so. */
HR_EXPORT void hr_mpi_set_idle(bool idle);
bool hr_mpi_is_idle(void);

/* After hr_window_close, fills an empty profile, which the caller frees, and saves it in the spool.
 * False if the measurement had ended before. */
HR_EXPORT bool hr_mpi_ending(struct hr_profile *snapshot);

/* Why the process gets a profile. Safe in a signal handler. */
enum hr_reason hr_reason_to_profile(void);

/* Nothing is measured or saved after this. Safe in a signal handler. */
void hr_stop_measuring(void);

/* Seconds since 1970 at which the process started, and since then. */
double hr_process_start_unix_s(void);
double hr_process_age_s(void);

#endif
