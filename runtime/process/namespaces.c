/* Some changes of namespace or of descriptors assume a process with one thread. Ours steps aside
 * for them. */
#include "runtime/base/loader.h"
#include "runtime/base/own_descriptors.h"
#include "runtime/base/own_work.h"
#include "runtime/base/this_process.h"
#include "runtime/process/service.h"
#include "runtime/threads/stage.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

static bool may_be_our_fault(int result) {
    return result != 0 && (errno == EINVAL || errno == EUSERS);
}

static bool step_aside(void) {
    if (!hr_is_measuring() || !hr_is_own_process())
        return false;
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    bool ran = hr_service_join();
    hr_end_own_work(&programs_state);
    return ran;
}

/* Left behind in the old table of descriptors, our thread would keep the program's pipes open. */
static bool step_out_of_table(void) { return gettid() == getpid() && step_aside(); }

static int come_back(int result) {
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    hr_service_start();
    hr_end_own_work(&programs_state);
    return result;
}

HR_EXPORT int unshare(int flags) {
    __typeof__(&unshare) real = HR_NEXT(unshare);
    if (flags & CLONE_FILES && step_out_of_table())
        return come_back(real(flags));
    int result = real(flags);
    return may_be_our_fault(result) && step_aside() ? come_back(real(flags)) : result;
}

HR_EXPORT int setns(int descriptor, int type) {
    __typeof__(&setns) real = HR_NEXT(setns);
    int result = real(descriptor, type);
    return may_be_our_fault(result) && step_aside() ? come_back(real(descriptor, type)) : result;
}

/* By the bare system call, which is all that glibc's is, and which it lacks before 2.34. */
HR_EXPORT int close_range(unsigned first, unsigned last, int flags) {
    bool stepped_aside = flags & HR_UNSHARE_FIRST && step_out_of_table();
    int result = (int)syscall(HR_CALL_CLOSE_RANGE, first, last, flags);
    return stepped_aside ? come_back(result) : result;
}
