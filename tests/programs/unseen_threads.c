/* Work that Headroom's wrappers do not see begin. */
#define _GNU_SOURCE
#include "burn.h"
#include "nap.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

BURNER(work)

static volatile int is_done;

static int run_cloned(void *asleep) {
    if (asleep)
        nap(600);
    else
        work(0.2);
    is_done = 1;
    return 0;
}

static void start_clone(void *asleep) {
    static char stack[1 << 18];
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    expect(clone(run_cloned, stack + sizeof stack, flags, asleep) > 0, "a thread");
}

static void await_it(void) {
    while (!is_done)
        nap(20);
}

static void busy_clone(void) {
    start_clone(NULL);
    work(0.2);
    await_it();
}

static void sleeping_clone(void) {
    start_clone("asleep");
    await_it();
}

static void on_timer(union sigval unused) { run_cloned(unused.sival_ptr); }

static void set_timer(long seconds) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
    expect(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "a timer");
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {seconds, 1000}}, NULL);
}

static void timer_thread(void) {
    set_timer(0);
    await_it();
}

/* The C library's thread for timers sleeps all along. */
static void watchdog(void) {
    set_timer(1000);
    work(0.45);
}

static sem_t finished;

static void on_signal(int number) {
    (void)number;
    work(0.2);
    sem_post(&finished);
}

static void handler(void) {
    sem_init(&finished, 0, 0);
    signal(SIGALRM, on_signal);
    ualarm(20000, 0);
    while (sem_wait(&finished) != 0)
        continue;
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {
        {"busy-clone", busy_clone},     {"sleeping-clone", sleeping_clone},
        {"timer-thread", timer_thread}, {"watchdog", watchdog},
        {"handler", handler},           {NULL, NULL}};
    play(scenarios, argv[argc - 1]);
    return 0;
}
