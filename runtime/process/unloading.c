/* Addresses must be given to a library before another can take its place. dlopen cannot tell us
 * of a new one, because where it searches depends on who calls it. */
#include "runtime/base/loader.h"
#include "runtime/base/own_stack.h"
#include "runtime/code/modules.h"
#include "runtime/threads/own_time.h"
#include "runtime/threads/probe.h"
#include "runtime/threads/stage.h"

#include <dlfcn.h>

static void catch_up(void *unused) {
    (void)unused;
    if (hr_is_measuring())
        HR_TELL_PROBES(flush);
    hr_modules_refresh(NULL);
}

static void catch_up_if_needed(void) {
    /* Most processes never ask what is loaded. */
    if (!hr_modules_were_listed())
        return;
    int64_t begun = hr_begin_long_work();
    hr_call_uninterrupted(catch_up, NULL);
    hr_end_long_work(begun);
}

HR_EXPORT int dlclose(void *handle) {
    hr_pin_kept_libraries();
    catch_up_if_needed();
    hr_modules_count_unloader(1);
    int failure = HR_NEXT(dlclose)(handle);
    catch_up_if_needed();
    hr_modules_count_unloader(-1);
    return failure;
}
