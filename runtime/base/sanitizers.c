#include "runtime/base/sanitizers.h"

#include "runtime/base/dynamic.h"
#include "runtime/base/loader.h"

void __tsan_init(void) __attribute__((weak));
void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));
void __msan_scoped_disable_interceptor_checks(void) __attribute__((weak));
void __msan_scoped_enable_interceptor_checks(void) __attribute__((weak));

static bool has_memory_sanitizer(void) { return __msan_scoped_disable_interceptor_checks; }

/* gcc exports none of the sanitizer's own names from a program, only those that it intercepts. No
 * other sanitizer intercepts both of these. */
static int find_thread_sanitizer(struct dl_phdr_info *program, size_t size, void *found) {
    (void)size;
    *(bool *)found = hr_defines(program, "__tls_get_addr") && hr_defines(program, "pthread_once");
    return 1;
}

static bool program_holds_thread_sanitizer(void) {
    bool found = false;
    dl_iterate_phdr(find_thread_sanitizer, &found);
    return found;
}

bool hr_sanitizer_forbids_measuring(void) {
    static enum { UNKNOWN, ALLOWS, FORBIDS } verdict;
    if (HR_LOAD(verdict) == UNKNOWN) {
        bool forbids = has_memory_sanitizer() || (__tsan_init && !hr_next_symbol("__tsan_init")) ||
                       program_holds_thread_sanitizer();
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

const char *hr_forbidding_sanitizer(void) {
    return has_memory_sanitizer() ? "MemorySanitizer" : "ThreadSanitizer";
}

void hr_sanitizer_trust_libc_calls(bool trusts) {
    if (has_memory_sanitizer())
        (trusts ? __msan_scoped_disable_interceptor_checks
                : __msan_scoped_enable_interceptor_checks)();
}
