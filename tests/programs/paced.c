/* Programs that the kernel's tick samples badly. In each, first() does a quarter of the work.
 * Usage: paced SCENARIO SECONDS PERIOD_US */
#define _GNU_SOURCE
#include "burn.h"
#include "nap.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds;
static long period_ns;

#define STEP(name)                                                                                 \
    __attribute__((noinline)) void name(int count) {                                               \
        double x = __LINE__;                                                                       \
        for (int i = 0; i < count; i++)                                                            \
            x = x * 0.5 + 1;                                                                       \
        __asm__ volatile("" : : "x"(x));                                                           \
    }
STEP(first)
STEP(second)

static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int steps_in(long nanoseconds) {
    double before = cpu_seconds();
    second(2000000);
    return (int)(2000000 * 1e-9 * (double)nanoseconds / (cpu_seconds() - before));
}

static void spin_in_parts(long parts) {
    for (long n = 0; n % 256 || cpu_seconds() < seconds; n++)
        (now_ns() % period_ns * parts / period_ns == parts / 4 ? first : second)(4000);
}

static void spin(void) { spin_in_parts(4); }

/* Here first() has only a twentieth. */
static void spin_finely(void) { spin_in_parts(20); }

static void await_next_step(void) {
    long next = (now_ns() / period_ns + 1) * period_ns + period_ns / 4;
    struct timespec until = {next / 1000000000, next % 1000000000};
    expect(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == 0, "a whole sleep");
}

/* Works for a third of each period, which holds no tick where ticks are on round times. */
static void sleep_between_steps(void) {
    int steps = steps_in(period_ns / 12);
    while (cpu_seconds() < seconds) {
        await_next_step();
        first(steps);
        second(3 * steps);
    }
}

static void *live_briefly(void *steps) {
    first(*(int *)steps);
    second(3 * *(int *)steps);
    return NULL;
}

static void run_in_thread(int steps) {
    pthread_t thread;
    pthread_create(&thread, NULL, live_briefly, &steps);
    pthread_join(thread, NULL);
}

static void short_threads(void) {
    int steps = steps_in(period_ns / 4);
    for (int i = 0; i < seconds * 1e9 / (double)period_ns; i++)
        run_in_thread(steps);
}

static void thread_for_each_step(void) {
    int steps = steps_in(period_ns / 12);
    for (int i = 0; i < 3 * seconds * 1e9 / (double)period_ns; i++) {
        await_next_step();
        run_in_thread(steps);
    }
}

/* Prints the CPU time that brief system calls add. */
static void brief_calls(void) {
    double spent[2] = {0, 0};
    for (int round = 0; cpu_seconds() < seconds; round++) {
        double before = cpu_seconds();
        for (int i = 0; i < 2000; i++) {
            if (round % 2)
                getppid();
            __builtin_ia32_lfence(); /* Or the work would overlap, but only without the calls. */
            second(20);
        }
        spent[round % 2] += cpu_seconds() - before;
    }
    printf("%f\n", spent[1] - spent[0]);
}

static int count_free_clocks(void) {
    char line[512];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "[perf_event]") != NULL;
    fclose(maps);
    return count;
}

static void *yield_on(void *unused) {
    for (;;)
        sched_yield();
    return unused;
}

/* Two threads hand one core back and forth. Prints the most clocks that it saw. */
static void switch_often(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_t other;
    pthread_create(&other, NULL, yield_on, NULL);
    int most = 0;
    for (long n = 1; cpu_seconds() < seconds; n++) {
        sched_yield();
        int clocks = n % 1024 ? 0 : count_free_clocks();
        most = clocks > most ? clocks : most;
    }
    printf("%d\n", most);
}

static volatile sig_atomic_t urgent_signals;
static void on_urgent(int number) { urgent_signals += number == SIGURG; }

/* Prints how many clocks it saw, while it does what they might disturb. */
static void look_for_harm(void) {
    int clocks = 0;
    prctl(PR_SET_TIMERSLACK, 1000);
    for (long n = 0; cpu_seconds() < seconds; n++) {
        first(300000); /* A thread that switches more often gets no free clock. */
        struct timespec moment = {0, 10000};
        expect((n % 2 ? nanosleep(&moment, NULL) : ppoll(NULL, 0, &moment, NULL)) == 0, "no EINTR");
        if (n % 8 != 0 || clocks == 2 || (clocks = count_free_clocks()) < 2)
            continue;
        int status = 1;
        if (fork() == 0)
            _exit(count_free_clocks());
        expect(wait(&status) > 0 && status == 0, "a child without clocks");
        seconds = cpu_seconds() + 0.3;
    }
    printf("%d\n", clocks);
    signal(SIGURG, on_urgent);
    for (double end = cpu_seconds() + 0.05; cpu_seconds() < end;)
        second(20000);
    expect(urgent_signals == 0, "no signal once the program has taken it");
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"spin", spin},
                                                {"spin-finely", spin_finely},
                                                {"sleep", sleep_between_steps},
                                                {"short-threads", short_threads},
                                                {"calls", brief_calls},
                                                {"harm", look_for_harm},
                                                {"frames", thread_for_each_step},
                                                {"yields", switch_often},
                                                {NULL, NULL}};
    expect(argc == 4, "three arguments");
    seconds = atof(argv[2]);
    period_ns = 1000 * atol(argv[3]);
    play(scenarios, argv[1]);
    return 0;
}
