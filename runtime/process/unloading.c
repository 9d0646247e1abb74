/* Addresses must be given to a library before another can take its place. dlopen is left alone,
 * because where it searches depends on who calls it. */
#include "runtime/base/loader.h"
#include "runtime/base/own_stack.h"
#include "runtime/code/modules.h"
#include "runtime/threads/probe.h"
#include "runtime/threads/stage.h"

#include <dlfcn.h>

static void catch_up(void *unused) {
    (void)unused;
    if (hr_is_measuring())
        HR_TELL_PROBES(flush);
    hr_modules_refresh(NULL);
}

HR_EXPORT int dlclose(void *handle) {
    hr_pin_kept_libraries();
    /* Most processes never ask what is loaded. */
    if (hr_modules_were_listed())
        hr_call_uninterrupted(catch_up, NULL);
    hr_modules_count_unloader(1);
    int failure = HR_NEXT(dlclose)(handle);
    if (hr_modules_were_listed())
        hr_call_uninterrupted(catch_up, NULL);
    hr_modules_count_unloader(-1);
    return failure;
}
