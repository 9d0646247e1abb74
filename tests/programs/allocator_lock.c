/* A library to preload after Headroom: a process that can start no thread, with an allocator that
 * must not be entered twice. A realloc of 1000 bytes and a signal's number raises that signal from
 * inside the allocator. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_realloc(void *old, size_t size);

static volatile sig_atomic_t busy;

static void enter(void) {
    if (busy)
        syscall(SYS_exit_group, 99);
}

void *malloc(size_t size) {
    enter();
    return __libc_malloc(size);
}

void *realloc(void *old, size_t size) {
    enter();
    if (old && (size == 1000 + SIGALRM || size == 1000 + SIGUSR1)) {
        busy = 1;
        raise((int)size - 1000);
    }
    return __libc_realloc(old, size);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument) {
    (void)thread, (void)attributes, (void)start, (void)argument;
    return EAGAIN;
}
