/* Saves the profile of a process that ends, or replaces its program, other than by MPI_Finalize. */
#ifndef HR_EXIT_H
#define HR_EXIT_H

#include "runtime/base/base.h"

/* Called at load, so that our exit handler runs after the program's handlers and destructors, which
 * may still finalise MPI or run a parallel region. */
void hr_exit_watch(void);

/* What the MPI plugin knows and does when one of its ranks exits. */
struct hr_mpi_exit {
    /* Whether the program has finalised all that it started of MPI. */
    bool (*is_finalised)(void);
    /* Tells the other ranks, after the save. `is_whole` if that was the last, and complete. */
    void (*leave_job)(bool is_whole);
};

/* For before hr_mpi_prepare. The hooks must last, and be safe in a signal handler. */
HR_EXPORT void hr_on_mpi_exit(const struct hr_mpi_exit *hooks);

HR_EXPORT void hr_mpi_aborting(int code);

/* Around an exec that is likely to succeed. Both are safe in a signal handler. */
void hr_exec_begins(void);
void hr_departure_failed(void);

/* For our thread, when the program's last has ended by a bare system call. */
_Noreturn void hr_exit_for_program(int wait_status);

#endif
