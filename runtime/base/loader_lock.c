#include "runtime/base/loader_lock.h"

#include "runtime/base/dynamic.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* The loader orders its writes by locks that a sanitizer does not see. */
#define READS_LOADER_MEMORY __attribute__((no_sanitize("address", "thread")))

static pthread_mutex_t *lock;

static READS_LOADER_MEMORY bool is_recursive_mutex(const pthread_mutex_t *mutex) {
    return mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE && (unsigned)mutex->__data.__lock <= 2 &&
           !mutex->__data.__spins && !mutex->__data.__list.__prev && !mutex->__data.__list.__next;
}

/* In glibc's private _rtld_global, the first two recursive mutexes that stand side by side are
 * _dl_load_lock, which fork frees, and _dl_load_write_lock, which it does not. */
static pthread_mutex_t *search(void) {
    const ElfW(Ehdr) *header = (void *)getauxval(AT_BASE);
    if (!header)
        return NULL;
    struct dl_phdr_info loader = {.dlpi_addr = (uintptr_t)header,
                                  .dlpi_phdr = (void *)((char *)header + header->e_phoff),
                                  .dlpi_phnum = header->e_phnum};
    struct hr_dynamic dynamic = hr_dynamic_of(&loader);
    const ElfW(Sym) *state = hr_definition(&dynamic, "_rtld_global", NULL);
    for (size_t at = 0; state && at + 2 * sizeof *lock <= state->st_size; at += sizeof(void *)) {
        pthread_mutex_t *pair = (void *)(loader.dlpi_addr + state->st_value + at);
        if (is_recursive_mutex(&pair[0]) && is_recursive_mutex(&pair[1]))
            return &pair[1];
    }
    return NULL;
}

void hr_find_loader_lock(void) {
    int saved = errno;
    if (!HR_LOAD(lock))
        HR_STORE(lock, search());
    errno = saved;
}

/* dlclose unmaps a library before it takes it off the list. Zeros in place of its headers say that
 * it has no segments. The kernel takes the address only if it is free. */
static int cover_if_unmapped(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    char *page = (char *)((uintptr_t)module->dlpi_phdr & -(uintptr_t)getpagesize());
    size_t bytes = (size_t)((const char *)(module->dlpi_phdr + module->dlpi_phnum) - page);
    char *zeros = mmap(page, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (zeros != MAP_FAILED && zeros != page)
        munmap(zeros, bytes);
    return 0;
}

READS_LOADER_MEMORY void hr_free_inherited_loader_lock(void) {
    if (!lock || !lock->__data.__lock)
        return;
    int saved = errno;
    *lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    dl_iterate_phdr(cover_if_unmapped, NULL);
    errno = saved;
}
