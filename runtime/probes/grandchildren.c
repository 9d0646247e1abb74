#include "runtime/probes/grandchildren.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PLACES = 255 };

/* A ring buffer, in which the latest replace the oldest. */
static struct roll {
    unsigned count;
    pid_t pids[PLACES];
} * roll;

static int generation; /* 0 in the process that is measured. */

/* A program that never forks does not pay for the page. */
static void before_fork(void) {
    if (HR_ACQUIRE(roll))
        return;
    int saved = errno;
    struct roll *none = NULL;
    void *page =
        mmap(NULL, sizeof *roll, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED &&
        !__atomic_compare_exchange_n(&roll, &none, page, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        munmap(page, sizeof *roll);
    errno = saved;
}

static void after_fork_in_child(void) {
    if (++generation > 1 && roll)
        HR_STORE(roll->pids[__atomic_fetch_add(&roll->count, 1, __ATOMIC_RELAXED) % PLACES],
                 getpid());
}

void hr_watch_for_grandchildren(void) { pthread_atfork(before_fork, NULL, after_fork_in_child); }

bool hr_has_grandchildren(void) {
    struct roll *shared = HR_ACQUIRE(roll);
    bool has_any = false;
    for (size_t i = 0; shared && i < PLACES; i++) {
        pid_t pid = HR_LOAD(shared->pids[i]);
        if (pid > 0 && getsid(pid) >= 0)
            has_any = true;
        else if (pid > 0)
            __atomic_compare_exchange_n(&shared->pids[i], &pid, 0, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED);
    }
    return has_any;
}

bool hr_is_grandchild(pid_t pid) {
    struct roll *shared = HR_ACQUIRE(roll);
    for (size_t i = 0; shared && i < PLACES; i++)
        if (HR_LOAD(shared->pids[i]) == pid)
            return true;
    return false;
}
