/* Leaves waits and regions by longjmp, cancellation and exceptions. In each scenario, the thread
 * that leaves waits for one unit, if at all, and then works for two. */
#include "nap.h"

#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>
#include <unistd.h>

enum { UNIT_MS = 100 };

/* In escapes_throw.cpp. */
void throw_from_handler(int number);
void call_and_catch(void (*function)(void));

static sigjmp_buf way_out;
static void jump_from_handler(int number) { siglongjmp(way_out, number); }

static void jump_within_handler(int number) {
    jmp_buf here;
    if (!setjmp(here))
        longjmp(here, number);
}

/* For the main thread. */
static void signal_after(long milliseconds, void (*handler)(int), int flags) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1000 * milliseconds}}, NULL);
}

static void wait_for_semaphore(void) {
    sem_t never;
    sem_init(&never, 0, 0);
    sem_wait(&never);
}

static void wait_for_mutex(void) {
    static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&held);
    pthread_mutex_lock(&held);
}

static void wait_for_barrier(void) {
    static pthread_barrier_t for_two;
    pthread_barrier_init(&for_two, NULL, 2);
    pthread_barrier_wait(&for_two);
}

static void wait_for_openmp_lock(void) {
    static omp_lock_t held;
    omp_init_lock(&held);
    omp_set_lock(&held);
    omp_set_lock(&held);
}

static void wait_for_team(void) {
#pragma omp parallel num_threads(2)
    {
        /* The worker never comes. */
        while (omp_get_thread_num() == 1)
            pause();
#pragma omp barrier
        nap(0);
    }
}

static void (*wait_for_ever)(void);

static void jump_out(int flags) {
    signal_after(UNIT_MS, jump_from_handler, flags);
    if (!sigsetjmp(way_out, 1))
        wait_for_ever();
    nap(2L * UNIT_MS);
}

static void jump(void) { jump_out(0); }

static void jump_from_signal_stack(void) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    jump_out(SA_ONSTACK);
}

static void throw_out(void) {
    signal_after(UNIT_MS, throw_from_handler, 0);
    call_and_catch(wait_for_ever);
    nap(2L * UNIT_MS);
}

static void stay_inside(void) {
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += UNIT_MS * 1000000L;
    end = (struct timespec){end.tv_sec + end.tv_nsec / 1000000000, end.tv_nsec % 1000000000};
    pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&held);
    signal_after(UNIT_MS / 10, jump_within_handler, SA_RESTART);
    pthread_mutex_timedlock(&held, &end);
    nap(2L * UNIT_MS);
}

static void work_and_exit(void *unused) {
    nap(2L * UNIT_MS);
    exit(unused != NULL);
}

static void *cancel_soon(void *thread) {
    nap(UNIT_MS);
    pthread_cancel(*(pthread_t *)thread);
    return NULL;
}

static void be_cancelled(void) {
    pthread_t self = pthread_self(), other;
    pthread_create(&other, NULL, cancel_soon, &self);
    pthread_cleanup_push(work_and_exit, NULL);
    wait_for_ever();
    pthread_cleanup_pop(0);
}

static __attribute__((noinline)) void leave(void) { siglongjmp(way_out, 1); }

static void region_of_one(void) {
    if (!sigsetjmp(way_out, 0)) {
#pragma omp parallel num_threads(1)
        {
            jump_within_handler(1);
            nap(UNIT_MS);
            leave();
        }
    }
    nap(2L * UNIT_MS);
}

static void serialised_region(void) {
    static volatile bool never;
    if (!sigsetjmp(way_out, 0)) {
#pragma omp parallel if (never)
        {
            static jmp_buf inside;
            if (!setjmp(inside))
                longjmp(inside, 1);
            nap(UNIT_MS);
            leave();
        }
    }
    nap(2L * UNIT_MS);
}

static void task(void) {
    if (!sigsetjmp(way_out, 0)) {
#pragma omp task if (0)
        {
            nap(UNIT_MS);
            leave();
        }
    }
    nap(2L * UNIT_MS);
}

/* Some of these signals come in the middle of a change of state. */
static void jump_at_any_moment(void) {
    static volatile int jumps;
    sem_t ready;
    sigsetjmp(way_out, 1);
    if (jumps++ < 2000) {
        sem_init(&ready, 0, 1 << 30);
        signal(SIGALRM, jump_from_handler);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20}}, NULL);
        for (;;)
            sem_wait(&ready);
    }
    nap(2L * UNIT_MS);
}

static void choose_wait(const char *name) {
    static const struct scenario waits[] = {{"semaphore", wait_for_semaphore},
                                            {"mutex", wait_for_mutex},
                                            {"barrier", wait_for_barrier},
                                            {"openmp-lock", wait_for_openmp_lock},
                                            {"team", wait_for_team}};
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
        if (strcmp(waits[i].name, name) == 0)
            wait_for_ever = waits[i].run;
}

int main(int count, char **words) {
    static const struct scenario scenarios[] = {{"jump", jump},
                                                {"signal-stack", jump_from_signal_stack},
                                                {"throw", throw_out},
                                                {"stay", stay_inside},
                                                {"cancel", be_cancelled},
                                                {"region", region_of_one},
                                                {"serialised", serialised_region},
                                                {"task", task},
                                                {"any-moment", jump_at_any_moment},
                                                {NULL, NULL}};
    omp_get_max_threads();
    choose_wait(words[count - 1]);
    play(scenarios, count > 1 ? words[1] : "");
    /* An OpenMP runtime that was left in this way may not be able to shut down. */
    _exit(0);
}
