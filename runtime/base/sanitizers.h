/* Some sanitizers cannot share a process with code that they did not instrument. MemorySanitizer
 * takes what such code writes for uninitialised. A ThreadSanitizer that is linked into the program,
 * as clang's is and gcc's may be, stands in front of us, so we would run in threads before it knows
 * of them. Both would then fail a correct program, and we only pass calls on. */
#ifndef HR_SANITIZERS_H
#define HR_SANITIZERS_H

#include <stdbool.h>

bool hr_sanitizer_forbids_measuring(void);

/* Its name, if there is one. */
const char *hr_forbidding_sanitizer(void);

/* While this is on, MemorySanitizer does not check what we pass to the C library. */
void hr_sanitizer_trust_libc_calls(bool trusts);

/* gcc's ThreadSanitizer comes behind us. It sees what we pass to the C library but not our atomic
 * operations or the loader's lock, so it has to look away from code that relies on those. Safe in a
 * signal handler. */
void hr_sanitizer_look_away(bool away);

void __tsan_acquire(void *address) __attribute__((weak));
void __tsan_release(void *address) __attribute__((weak));

/* These tell it of an atomic operation that passes `memory` from one thread to another. */
static inline void hr_sanitizer_release(void *memory) {
    if (__tsan_release)
        __tsan_release(memory);
}

static inline void hr_sanitizer_acquire(void *memory) {
    if (__tsan_acquire)
        __tsan_acquire(memory);
}

#endif
