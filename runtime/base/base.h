/* Markers and accessors that the whole runtime uses. */
#ifndef HR_BASE_H
#define HR_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Seen outside its library: an interposed function, or one that a plugin needs. */
#define HR_EXPORT __attribute__((visibility("default")))
#define HR_INLINE static inline __attribute__((always_inline))
#define HR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Static TLS: reading it never allocates, so signal handlers may. */
#define HR_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* For a field that one thread writes while others read it. These cost no more than plain access. */
#define HR_LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define HR_STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define HR_BUMP(field, amount) HR_STORE(field, HR_LOAD(field) + (amount))

/* For a field that makes other data visible. */
#define HR_ACQUIRE(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define HR_PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

#define HR_LENGTH(array) (sizeof(array) / sizeof *(array))

HR_INLINE int64_t hr_min(int64_t a, int64_t b) { return a < b ? a : b; }
HR_INLINE int64_t hr_max(int64_t a, int64_t b) { return a > b ? a : b; }
HR_INLINE int64_t hr_clamp(int64_t value, int64_t low, int64_t high) {
    return hr_max(low, hr_min(value, high));
}

/* Where a search starts in a hash table of 2^bits entries. */
HR_INLINE size_t hr_spread(uint64_t key, int bits) {
    return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - bits));
}

#endif
