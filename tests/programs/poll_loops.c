/* Loops of polls, with known times between them and in them.
 *
 *   poll_loops SCENARIO [WORK_NS]
 *
 * It prints its polls and its seconds, as lines of a name and a number. With -DLAYER it is a
 * library that lies between the profiler and MPI, and makes a poll as long as the program asks. */
#include <mpi.h>
#include <stdint.h>
#include <unistd.h>

extern int64_t next_test_ticks, next_test_sleep_us, ticks_in_layer;

/* Returns the ticks that it took, with the reading that lies outside those that it sees. */
static inline int64_t spin(int64_t ticks) {
    int64_t start = (int64_t)__builtin_ia32_rdtsc(), now = start, least = INT64_MAX;
    while (now - start < ticks) {
        int64_t before = now;
        now = (int64_t)__builtin_ia32_rdtsc();
        least = now - before < least ? now - before : least;
    }
    return now - start + least;
}

#ifdef LAYER
int64_t next_test_ticks, next_test_sleep_us, ticks_in_layer;

int MPI_Test(MPI_Request *request, int *found, MPI_Status *status) {
    if (next_test_ticks)
        ticks_in_layer += spin(next_test_ticks);
    if (next_test_sleep_us)
        usleep((useconds_t)next_test_sleep_us);
    next_test_ticks = next_test_sleep_us = 0;
    return PMPI_Test(request, found, status);
}
#else
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double RUN_NS = 3e8;

static MPI_Request request;
static double ticks_per_ns, work_ns = 800;
static int64_t tests, probes, ticks_of_work;

static void work(double ns) { ticks_of_work += spin((int64_t)(ns * ticks_per_ns)); }
static void make_next_test_take(double ns) { next_test_ticks = (int64_t)(ns * ticks_per_ns); }

static int test(void) {
    int found;
    MPI_Test(&request, &found, MPI_STATUS_IGNORE);
    tests++;
    return found;
}

static void spin_on_test(int polls) {
    for (int i = 0; i < polls; i++)
        test();
}

static void work_between_tests(int polls) {
    for (int i = 0; i < polls; i++) {
        work(work_ns);
        test();
    }
}

/* Each scenario is a step, which is told how much of the run has passed. */

static void only_polls(double passed) { (void)passed, spin_on_test(10000); }
static void steady_work(double passed) { (void)passed, work_between_tests(1000); }

static void changing_pace(double passed) {
    if ((int)(40 * passed) % 2)
        spin_on_test(5000);
    else
        work_between_tests(200);
}

static void some_slow_polls(double passed) {
    (void)passed;
    for (int i = 0; i < 10; i++) {
        make_next_test_take(5e3);
        work_between_tests(25);
    }
}

static void rare_long_polls(double passed) {
    (void)passed;
    make_next_test_take(5e5);
    work_between_tests(2000);
}

static void rare_long_work(double passed) {
    (void)passed;
    spin_on_test(20000);
    work(5e5);
}

static void one_long_poll(double passed) {
    work_between_tests(200);
    if (passed > 0.5 && !ticks_in_layer)
        make_next_test_take(RUN_NS / 3);
    work_between_tests(200);
}

static void one_sleeping_poll(double passed) {
    work_between_tests(200);
    if (passed > 0.5)
        next_test_sleep_us = (int64_t)(RUN_NS / 1000);
    work_between_tests(200);
}

/* Each loop is shorter than a stretch, and its first polls are unlike the rest. */
static void work_then_spin(double passed) {
    (void)passed;
    for (int i = 0; i < 100; i++) {
        for (int poll = 0; poll < 6; poll++) {
            work(work_ns / 3);
            test();
        }
        spin_on_test(60);
        MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    }
}

static void spin_then_sleep(double passed) {
    (void)passed;
    spin_on_test(10000);
    usleep(1000);
}

static void one_long_work(double passed) {
    spin_on_test(5000);
    if (passed > 0.5 && !ticks_of_work)
        work(RUN_NS / 3);
}

static int no_status(void *state, MPI_Status *status) {
    (void)state;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
}
static int no_freeing(void *state) { return (void)state, MPI_SUCCESS; }
static int no_cancelling(void *state, int done) { return (void)state, (void)done, MPI_SUCCESS; }

/* Nothing but the time tells this work from a poll that takes long to succeed. */
static void work_before_success(double passed) {
    (void)passed;
    MPI_Request receive = request;
    MPI_Grequest_start(no_status, no_freeing, no_cancelling, NULL, &request);
    spin_on_test(500);
    work(1e4);
    MPI_Grequest_complete(request);
    test();
    request = receive;
}

static void two_sites(double passed) {
    (void)passed;
    for (int i = 0, found; i < 500; i++, probes++) {
        make_next_test_take(work_ns);
        test();
        MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        work(work_ns);
    }
}

/* After a loop at two sites, the test never returns. */
static void hung_poll(double passed) {
    two_sites(passed);
    if (passed < 0.3)
        return;
    printf("tests %ld\nprobes %ld\n", (long)tests + 1, (long)probes);
    fflush(stdout);
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGTERM}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = (long)RUN_NS}, NULL);
    make_next_test_take(100 * RUN_NS);
    test();
}

#define SCENARIO(step)                                                                             \
    { #step, step }
static const struct {
    const char *name;
    void (*step)(double passed);
} scenarios[] = {
    SCENARIO(only_polls),      SCENARIO(steady_work),         SCENARIO(changing_pace),
    SCENARIO(some_slow_polls), SCENARIO(rare_long_polls),     SCENARIO(rare_long_work),
    SCENARIO(one_long_poll),   SCENARIO(one_long_work),       SCENARIO(two_sites),
    SCENARIO(hung_poll),       SCENARIO(work_before_success), SCENARIO(one_sleeping_poll),
    SCENARIO(work_then_spin),  SCENARIO(spin_then_sleep)};

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

int main(int argc, char **argv) {
    size_t chosen = 0;
    while (strcmp(scenarios[chosen].name, argv[1]) != 0)
        chosen++;
    work_ns = argc > 2 ? strtod(argv[2], NULL) : work_ns;
    double start = now_ns();
    int64_t first_tick = (int64_t)__builtin_ia32_rdtsc();
    MPI_Init(&argc, &argv);
    ticks_per_ns = (double)((int64_t)__builtin_ia32_rdtsc() - first_tick) / (now_ns() - start);
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    start = now_ns();
    for (double passed; (passed = (now_ns() - start) / RUN_NS) < 1;)
        scenarios[chosen].step(passed);
    double all_ns = now_ns() - start;
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    printf("tests %ld\nprobes %ld\nall_s %f\nwork_s %f\nlayer_s %f\n", (long)tests, (long)probes,
           1e-9 * all_ns, 1e-9 * (double)ticks_of_work / ticks_per_ns,
           1e-9 * (double)ticks_in_layer / ticks_per_ns);
}
#endif
