/* Keeps work that Headroom does in one of the program's threads from showing there. */
#ifndef HR_OWN_WORK_H
#define HR_OWN_WORK_H

#include "runtime/base/base.h"

#include <fenv.h>
#include <signal.h>

struct hr_thread_state {
    sigset_t mask, pending;
    int cancel_state, saved_errno;
    fenv_t floating_point;
};

/* Between these, a write of ours to a closed pipe or past a size limit fails without ending the
 * program, the thread cannot be cancelled, and no floating-point exception traps. Afterwards errno,
 * the signal mask and the floating-point flags are as before. */
HR_EXPORT void hr_begin_own_work(struct hr_thread_state *saved);
HR_EXPORT void hr_end_own_work(const struct hr_thread_state *saved);

#endif
