/* Each block is a mapping that starts with its length. There is no other state, so this needs no
 * lock, and a plugin's copy can free what the library's has made. A save needs few blocks. */
#include "runtime/format/heap.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096 };

struct mapping {
    size_t length;
    bool is_borrowed; /* It lies in a caller's memory, and is no mapping of its own. */
    _Alignas(max_align_t) char block[];
};

static struct mapping *mapping_of(void *block) {
    return (struct mapping *)((char *)block - sizeof(struct mapping));
}

void *hr_heap_resize(void *block, size_t count, size_t size) {
    if (count > SIZE_MAX / 4 / size) {
        errno = ENOMEM;
        return NULL;
    }
    size_t needed = sizeof(struct mapping) + count * size;
    size_t old_length = block ? mapping_of(block)->length : 0;
    if (needed <= old_length)
        return block;
    /* Doubling saves system calls, and pages cost nothing until they are touched. */
    size_t length = needed > 2 * old_length ? needed : 2 * old_length;
    length = (length + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    struct mapping *mapping =
        mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    mapping->length = length;
    if (block)
        memcpy(mapping->block, block, old_length - sizeof *mapping);
    hr_heap_free(block);
    return mapping->block;
}

void *hr_heap_borrow(void *memory, size_t bytes) {
    _Static_assert(sizeof(struct mapping) <= HR_HEAP_HEADER_BYTES, "the header must fit");
    struct mapping *mapping = memory;
    *mapping = (struct mapping){bytes, true};
    return mapping->block;
}

void hr_heap_free(void *block) {
    if (block && !mapping_of(block)->is_borrowed)
        munmap(mapping_of(block), mapping_of(block)->length);
}
