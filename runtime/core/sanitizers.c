#include "runtime/core/sanitizers.h"

#include "runtime/core/loader.h"
#include "runtime/core/messages.h"
#include "runtime/core/options.h"
#include "runtime/life/life.h"
#include "runtime/life/marked.h"

void __tsan_init(void) __attribute__((weak));
void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));
void __msan_scoped_disable_interceptor_checks(void) __attribute__((weak));
void __msan_scoped_enable_interceptor_checks(void) __attribute__((weak));

static bool has_memory_sanitizer(void) { return __msan_scoped_disable_interceptor_checks; }

bool hr_sanitizer_forbids_measuring(void) {
    static enum { UNKNOWN, ALLOWS, FORBIDS } verdict;
    if (HR_LOAD(verdict) == UNKNOWN) {
        bool forbids = has_memory_sanitizer() || (__tsan_init && !hr_next_symbol("__tsan_init"));
        HR_STORE(verdict, forbids ? FORBIDS : ALLOWS);
    }
    return HR_LOAD(verdict) == FORBIDS;
}

void hr_sanitizer_look_away(bool away) {
#ifndef __SANITIZE_THREAD__
    /* Despite their names, these cover reads too. */
    if (__tsan_init && AnnotateIgnoreWritesBegin && AnnotateIgnoreWritesEnd)
        (away ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
#endif
    (void)away;
}

/* Before our other constructors. */
static __attribute__((constructor(101))) void say_why_there_is_no_profile(void) {
    if (!hr_sanitizer_forbids_measuring())
        return;
    if (has_memory_sanitizer())
        __msan_scoped_disable_interceptor_checks();
    hr_begin_process();
    if (!hr_options()->disabled &&
        (hr_is_marked_program() || hr_next_symbol("GOMP_parallel") || hr_next_symbol("PMPI_Init")))
        hr_say("not profiling: the program's %s would report false errors in Headroom; build it "
               "without",
               has_memory_sanitizer() ? "MemorySanitizer" : "ThreadSanitizer");
    if (has_memory_sanitizer())
        __msan_scoped_enable_interceptor_checks();
}
