/* A program that needs its file descriptors while many of its threads are alive. */
#include "nap.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { THREADS = 192 };

static pthread_barrier_t barrier;

static void *stay(void *unused) {
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

/* Prints the limit, how many files it could open, and how many of those `select` can take. */
static void fill(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        expect(pthread_create(&threads[i], NULL, stay, NULL) == 0, "a thread starts");
    pthread_barrier_wait(&barrier);
    static int files[8192];
    int opened = 0, selectable = 0;
    while (opened < 8192 && (files[opened] = open("/dev/null", O_RDONLY)) >= 0)
        selectable += files[opened++] < FD_SETSIZE;
    for (int i = 0; i < opened; i++)
        close(files[i]);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    printf("%ld %d %d\n", (long)limit.rlim_cur, opened, selectable);
}

static void *do_nothing(void *unused) { return unused; }

static void run_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
}

/* Together they need more descriptors than Headroom may hold at once. */
static void one_after_another(void) {
    for (int i = 0; i < THREADS; i++)
        run_thread();
}

static void own_event(void) {
    struct perf_event_attr clock = {.size = sizeof clock,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = 1};
    int event = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);
    long long count = 0;
    run_thread();
    expect(fcntl(event, F_GETFD) == 0, "the event is open, with the flags that it had");
    expect(read(event, &count, sizeof count) == sizeof count && count > 0, "the event counts");
    close(event);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {{"fill", fill},
                                                {"one-after-another", one_after_another},
                                                {"own-event", own_event},
                                                {NULL, NULL}};
    play(scenarios, count > 1 ? arguments[1] : "");
    return 0;
}
