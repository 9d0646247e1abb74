/* When a process is measured. It starts dormant. Linking an OpenMP runtime starts the measurement,
 * so that serial code before the first region counts, but only using OpenMP or MPI, or being the
 * program of `headroom run` or of serial.h, gives a profile. MPI_Init starts the window afresh. */
#ifndef HR_START_H
#define HR_START_H

#include "runtime/process/output.h"

/* Other libraries' constructors may reach us before ours has run. Later calls do nothing. */
void hr_begin_process(void);

void hr_openmp_used(void);

/* The process uses an MPI that we cannot measure. Its waits would look like work, so it gets no
 * profile. */
void hr_give_up(void);

/* Before and after the real MPI_Init. The new window is left paused. */
HR_EXPORT void hr_mpi_starting(void);
HR_EXPORT void hr_mpi_prepare(const struct hr_world *world);

/* Books what the calling thread has put off, and pauses or resumes the window. */
HR_EXPORT void hr_mpi_pause(bool paused);

/* Closes the window, fills an empty profile, which the caller frees, and saves it in the spool.
 * Under a limit on the disk the profile stays empty, and our thread is left for the roll call. */
HR_EXPORT void hr_mpi_ending(struct hr_profile *snapshot);

/* Safe in a signal handler. */
HR_EXPORT enum hr_reason hr_reason_to_profile(void);

#endif
