/* Some changes of namespace need a process with one thread. Ours steps aside for them. */
#include "runtime/base/loader.h"
#include "runtime/base/own_work.h"
#include "runtime/base/this_process.h"
#include "runtime/process/service.h"
#include "runtime/threads/stage.h"

#include <errno.h>
#include <sched.h>

static bool step_aside(int result) {
    bool may_be_our_fault = result != 0 && (errno == EINVAL || errno == EUSERS);
    if (!may_be_our_fault || !hr_is_measuring() || !hr_is_own_process())
        return false;
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    bool ran = hr_service_join();
    hr_end_own_work(&programs_state);
    return ran;
}

static int come_back(int result) {
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    hr_service_start();
    hr_end_own_work(&programs_state);
    return result;
}

HR_EXPORT int unshare(int flags) {
    __typeof__(&unshare) real = HR_NEXT(unshare);
    int result = real(flags);
    return step_aside(result) ? come_back(real(flags)) : result;
}

HR_EXPORT int setns(int descriptor, int type) {
    __typeof__(&setns) real = HR_NEXT(setns);
    int result = real(descriptor, type);
    return step_aside(result) ? come_back(real(descriptor, type)) : result;
}
