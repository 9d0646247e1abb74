/* A library to preload that fails the calls which Headroom's libraries make themselves.
 *
 *   FAIL        "memory" (malloc and its kin, mmap) or "write" (write, pwrite)
 *   FAIL_AT     the number of the call that fails, from 1; with FAIL_ON, all later ones do too
 *   FAIL_RANK   only this rank of Open MPI is affected
 *   FAIL_UNDER  the folder of the libraries
 *   FAIL_LOG    a file that gets one byte for each failure */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static bool is_targeted(const char *kind, void *caller) {
    const char *wanted = getenv("FAIL"), *folder = getenv("FAIL_UNDER");
    const char *only = getenv("FAIL_RANK"), *rank = getenv("OMPI_COMM_WORLD_RANK");
    struct dl_find_object module;
    return wanted && folder && strcmp(wanted, kind) == 0 &&
           (!only || (rank && strcmp(only, rank) == 0)) && _dl_find_object(caller, &module) == 0 &&
           strncmp(module.dlfo_link_map->l_name, folder, strlen(folder)) == 0;
}

static bool fails(const char *kind, void *caller, int cause) {
    static long calls;
    if (!is_targeted(kind, caller))
        return false;
    const char *at = getenv("FAIL_AT"), *log_name = getenv("FAIL_LOG");
    long late = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED) - (at ? strtol(at, NULL, 10) : 0);
    if (late < 0 || (late > 0 && !getenv("FAIL_ON")))
        return false;
    int log = log_name ? open(log_name, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
    syscall(SYS_write, log, "x", 1);
    close(log);
    errno = cause;
    return true;
}

#define NO_MEMORY fails("memory", __builtin_return_address(0), ENOMEM)
#define NO_WRITE fails("write", __builtin_return_address(0), EIO)

void *malloc(size_t size) { return NO_MEMORY ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return NO_MEMORY ? NULL : __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return NO_MEMORY ? NULL : __libc_realloc(old, size); }

void *reallocarray(void *old, size_t count, size_t size) {
    return NO_MEMORY ? NULL : __libc_realloc(old, count * size);
}

char *strdup(const char *text) {
    char *copy = NO_MEMORY ? NULL : __libc_malloc(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    return NO_MEMORY ? MAP_FAILED
                     : (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}

ssize_t write(int file, const void *bytes, size_t size) {
    return NO_WRITE ? -1 : syscall(SYS_write, file, bytes, size);
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) {
    return NO_WRITE ? -1 : syscall(SYS_pwrite64, file, bytes, size, offset);
}
