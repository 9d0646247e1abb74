/* A program may rely on which descriptor is the lowest free one, or dup2 onto it. So the files that
 * our thread opens all the time must not be in the program's table, and it takes one of its own.
 *
 * That cannot be undone, so a second thread, the keeper, stays with the program's table. The two
 * hand work to each other like coroutines: one runs, and the other waits.
 *
 * Use descriptors of our own table only through raw system calls. Sanitizers and I/O libraries wrap
 * the C library's functions, and would take a number for the program's file of that number. */
#ifndef HR_OWN_DESCRIPTORS_H
#define HR_OWN_DESCRIPTORS_H

#include "runtime/base/base.h"

#include <unistd.h>

/* Older headers lack them. The number is the same on every processor. */
enum { HR_CALL_CLOSE_RANGE = 436, HR_UNSHARE_FIRST = 1 << 1 };

/* Gives the calling thread a table of its own, with nothing in it. Fails before Linux 5.9. */
static inline bool hr_start_empty_table(void) {
    return syscall(HR_CALL_CLOSE_RANGE, 0U, ~0U, HR_UNSHARE_FIRST) == 0;
}

/* Before the two threads start. */
void hr_prepare_keeper(void);

/* The keeper's whole life. It returns on hr_dismiss_keeper. */
void hr_act_as_keeper(void);
void hr_dismiss_keeper(void);

/* Waits for the keeper to start. Where the system refuses, the table stays shared. */
void hr_take_own_descriptors(void);

/* Whether the calling thread has left the program's table. */
bool hr_has_own_descriptors(void);

/* The folder in /proc that shows the program's descriptors to this thread, with a slash at its end.
 * Safe in a signal handler. */
const char *hr_program_descriptors_folder(void);

/* In the program's threads both are plain calls, and safe in a signal handler. */
void hr_with_program_descriptors(void (*work)(void *), void *argument);
void hr_with_own_descriptors(void (*work)(void *), void *argument);

#endif
