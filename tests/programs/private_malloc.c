/* A library to preload: an allocator that ends the process if Headroom's thread calls it. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void __libc_free(void *block);

static void check_caller(void) {
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    if (strcmp(name, "headroom") == 0 && gettid() != getpid())
        syscall(SYS_exit_group, 99);
}

void *malloc(size_t size) {
    check_caller();
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    check_caller();
    return __libc_calloc(count, size);
}

void *realloc(void *old, size_t size) {
    check_caller();
    return __libc_realloc(old, size);
}

void free(void *block) {
    if (block)
        check_caller();
    __libc_free(block);
}
