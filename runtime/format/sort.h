/* Sorting for saves. glibc's qsort calls malloc; see heap.h. */
#ifndef HR_FORMAT_SORT_H
#define HR_FORMAT_SORT_H

#include <stdbool.h>
#include <stddef.h>

/* As qsort_r, and stable. Without memory it returns false and leaves the order as it was. */
bool hr_sort(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *context), void *context);

#endif
