#include "runtime/base/memory.h"

#include <errno.h>
#include <sys/mman.h>

void *hr_allocate(size_t size) {
    int saved = errno;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* Neighbouring tables could otherwise be backed by one huge page, all of it resident. */
    if (memory != MAP_FAILED)
        madvise(memory, size, MADV_NOHUGEPAGE);
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}

void hr_deallocate(void *memory, size_t size) {
    if (memory)
        munmap(memory, size);
}

void *hr_allocate_once(void **pointer, size_t size) {
    void *there = HR_ACQUIRE(*pointer), *fresh = there ? NULL : hr_allocate(size);
    if (!fresh)
        return there;
    if (__atomic_compare_exchange_n(pointer, &there, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return fresh;
    hr_deallocate(fresh, size);
    return there;
}
