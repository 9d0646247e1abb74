#include "runtime/base/module_list.h"

#include "runtime/base/clock.h"
#include "runtime/base/loader_lock.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Threads that are in fork, and in hr_each_module. Each kind waits for the other. */
static int forkers, listers;

static void count(int *threads, int change) {
    __atomic_add_fetch(threads, change, __ATOMIC_SEQ_CST);
}
static bool any(const int *threads) { return __atomic_load_n(threads, __ATOMIC_SEQ_CST) > 0; }

/* Bounded, since the others may be waiting for us: a program can fork while it holds the loader's
 * lock, and its fork handlers can want a lock that our caller holds. */
static void wait_for_none(const int *threads) {
    enum { PATIENCE_NS = 500000000, POLL_NS = 50000 };
    int64_t deadline = hr_nanoseconds(CLOCK_MONOTONIC) + PATIENCE_NS;
    /* The C library's nanosleep would make fork a cancellation point. */
    while (any(threads) && hr_nanoseconds(CLOCK_MONOTONIC) < deadline)
        syscall(SYS_nanosleep, &(struct timespec){0, POLL_NS}, NULL);
}

static void before_fork(void) {
    hr_find_loader_lock();
    count(&forkers, 1);
    if (any(&listers))
        wait_for_none(&listers);
}

static void after_fork_in_parent(void) { count(&forkers, -1); }

static void after_fork_in_child(void) {
    forkers = listers = 0;
    hr_free_inherited_loader_lock();
}

void hr_module_list_start(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

int hr_each_module(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument) {
    enum { MOST_FORKS_AWAITED = 8 };
    /* A fork is waiting for the outer call, so an inner one must not wait for the fork. */
    static HR_THREAD_LOCAL bool is_listing;
    if (is_listing)
        return dl_iterate_phdr(visit, argument);
    count(&listers, 1);
    for (int awaited = 0; any(&forkers) && awaited < MOST_FORKS_AWAITED; awaited++) {
        count(&listers, -1);
        wait_for_none(&forkers);
        count(&listers, 1);
    }
    is_listing = true;
    int result = dl_iterate_phdr(visit, argument);
    is_listing = false;
    count(&listers, -1);
    return result;
}
