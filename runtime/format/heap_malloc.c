#include "runtime/format/heap.h"

#include <stdlib.h>

void *hr_heap_resize(void *block, size_t count, size_t size) {
    return reallocarray(block, count, size);
}

void hr_heap_free(void *block) { free(block); }

void *hr_heap_borrow(void *memory, size_t bytes) {
    (void)memory, (void)bytes;
    return NULL;
}
