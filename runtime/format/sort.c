#include "runtime/format/sort.h"

#include "runtime/format/heap.h"

#include <string.h>

struct sorting {
    size_t size;
    int (*compare)(const void *, const void *, void *);
    void *context;
    char *scratch; /* For half of the items. */
};

static void merge_sort(const struct sorting *sorting, char *items, size_t count) {
    if (count < 2)
        return;
    size_t size = sorting->size, half = count / 2;
    char *right = items + half * size, *right_end = items + count * size;
    merge_sort(sorting, items, half);
    merge_sort(sorting, right, count - half);
    if (sorting->compare(right - size, right, sorting->context) <= 0)
        return;
    char *left = memcpy(sorting->scratch, items, half * size), *left_end = left + half * size;
    for (; left < left_end; items += size) {
        bool takes_right = right < right_end && sorting->compare(left, right, sorting->context) > 0;
        char **taken = takes_right ? &right : &left;
        memcpy(items, *taken, size);
        *taken += size;
    }
}

bool hr_sort(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context) {
    const char *item = items;
    size_t ordered = 1;
    for (; ordered < count && compare(item, item + size, context) <= 0; item += size)
        ordered++;
    if (ordered >= count)
        return true;
    /* In a measured program, each block of the heap costs system calls. */
    _Alignas(max_align_t) char small[4096];
    char *scratch =
        count / 2 <= sizeof small / size ? small : hr_heap_resize(NULL, count / 2, size);
    if (!scratch)
        return false;
    merge_sort(&(struct sorting){size, compare, context, scratch}, items, count);
    if (scratch != small)
        hr_heap_free(scratch);
    return true;
}
