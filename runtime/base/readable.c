#include "runtime/base/readable.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

/* Requeueing no waiters does nothing but compare the word, and every sandbox allows futexes. */
static bool kernel_can_read(uintptr_t address) {
    int saved = errno, elsewhere = 0;
    bool readable = syscall(SYS_futex, address - address % sizeof(int), FUTEX_CMP_REQUEUE_PRIVATE,
                            0, NULL, &elsewhere, 0) == 0 ||
                    errno == EAGAIN;
    errno = saved;
    return readable;
}

static bool learn_page(struct hr_readable *known, uintptr_t address) {
    uintptr_t page = address - address % PAGE;
    if (page - known->start < known->bytes)
        return true;
    if (!kernel_can_read(address))
        return false;
    if (page == known->start + known->bytes)
        known->bytes += PAGE;
    else
        *known =
            (struct hr_readable){page, page + PAGE == known->start ? known->bytes + PAGE : PAGE};
    return true;
}

bool hr_probe_memory(struct hr_readable *known, uintptr_t address, size_t size) {
    return learn_page(known, address) && learn_page(known, address + size - 1);
}

__attribute__((no_sanitize("address", "thread"))) bool hr_read_bytes(uintptr_t address, void *into,
                                                                     size_t size) {
    if (!hr_can_read(&(struct hr_readable){0}, address, size))
        return false;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)into)[i] = ((const volatile uint8_t *)address)[i];
    return true;
}
