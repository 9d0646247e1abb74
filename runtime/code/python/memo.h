/* A cache from keys to values that threads and signal handlers share without a lock. An entry holds
 * the value, and the key mixed with it, so one that two writers have torn matches no key. */
#ifndef HR_PYTHON_MEMO_H
#define HR_PYTHON_MEMO_H

#include "runtime/base/base.h"

enum { HR_MEMO_BITS = 11 };

struct hr_memo_entry {
    uint64_t check, value;
};

/* Starts as zeros, and takes memory at its first entry. */
struct hr_memo {
    void *entries; /* In pairs. */
};

/* 0 if there is none. */
uint64_t hr_memo_get(const struct hr_memo *memo, uint64_t key);

void hr_memo_put(struct hr_memo *memo, uint64_t key, uint64_t value);

/* Makes one key of several words. */
HR_INLINE uint64_t hr_memo_mix(uint64_t key, uint64_t word) {
    key = (key ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 32;
}

#endif
