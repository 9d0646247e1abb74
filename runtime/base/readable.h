/* Asks the kernel whether memory can be read, for addresses that may be garbage. */
#ifndef HR_READABLE_H
#define HR_READABLE_H

#include "runtime/base/base.h"

/* The last run of pages that were found readable. All zeros is none. It must not outlive the
 * reason why no other thread can unmap them. */
struct hr_readable {
    uintptr_t start, bytes;
};

/* The slow path of hr_can_read: one system call for each page. */
bool hr_probe_memory(struct hr_readable *known, uintptr_t address, size_t size);

/* For at most a page. Keeps errno, and is safe in a signal handler. */
HR_INLINE bool hr_can_read(struct hr_readable *known, uintptr_t address, size_t size) {
    uintptr_t into = address - known->start;
    return (into < known->bytes && size <= known->bytes - into) ||
           hr_probe_memory(known, address, size);
}

/* Copies at most a page, which no other thread may unmap meanwhile. False if it is not there. */
bool hr_read_bytes(uintptr_t address, void *into, size_t size);

/* The memory is not ours to read, as the sanitizers see it. */
static inline __attribute__((no_sanitize("address", "thread"))) bool
hr_read_word(struct hr_readable *known, uintptr_t address, uintptr_t *word) {
    if (HR_UNLIKELY(address % sizeof *word != 0 || !hr_can_read(known, address, sizeof *word)))
        return false;
    *word = *(const volatile uintptr_t *)address;
    return true;
}

#endif
