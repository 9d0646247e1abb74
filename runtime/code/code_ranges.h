/* Ranges of generated code by address, in bounded memory. They may overlap, since memory is used
 * again: the latest counts. Guarded by hr_modules_lock. */
#ifndef HR_CODE_RANGES_H
#define HR_CODE_RANGES_H

#include "runtime/base/base.h"

enum { HR_MAX_CODE_RANGES = 1 << 18 };

struct hr_announced {
    uintptr_t start, end;
    int64_t position; /* Of its line in the file. */
    uintptr_t name;   /* From named_code.h; 0 until it is needed. */
};

/* False if the oldest had to make room, or there is no memory. */
bool hr_code_ranges_add(struct hr_announced code);

/* NULL if none is known to hold the address. */
struct hr_announced *hr_code_ranges_find(uintptr_t address);

#endif
