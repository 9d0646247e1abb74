/* Times single MPI and OpenMP events, and prints lines of a name and a number.
 *
 *   events mpi|openmp|spin|empty
 *   events memory|paths SECONDS
 *
 * The latency between cores drifts, so batches that go through the preloaded tool alternate with
 * batches that call the library directly, and the median difference is what the tool adds. OMPT
 * cannot be bypassed in that way, so OpenMP batches come with the latency at their time. */
#include <dlfcn.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCHES = 101, BATCH = 1024 };

static int rank;

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values) {
    qsort(values, BATCHES, sizeof *values, compare);
    return values[BATCHES / 2];
}

/* The library's own definition, past any that is preloaded. A tool may wrap dlsym too. */
static void *direct(const char *landmark, const char *name) {
    void *(*look_up)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    Dl_info library, found;
    if (!dladdr(look_up(RTLD_DEFAULT, landmark), &library))
        abort();
    void *function = look_up(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
    if (!dladdr(function, &found) || found.dli_fbase != library.dli_fbase)
        abort();
    return function;
}

struct route {
    __typeof__(&MPI_Send) send;
    __typeof__(&MPI_Recv) receive;
    __typeof__(&MPI_Allreduce) allreduce;
    __typeof__(&MPI_Test) test;
    void (*parallel)(void (*)(void *), void *, unsigned, unsigned);
    void (*barrier)(void);
};

static struct route routes[2]; /* Direct, and through the tool. */

static void null_send(struct route *route) {
    double value = 0;
    for (int i = 0; i < BATCH; i++)
        route->send(&value, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void ping_pong(struct route *route) {
    double value = 0;
    for (int i = 0; i < 2 * BATCH; i++) {
        if (i % 2 == rank)
            route->send(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        else
            route->receive(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void allreduce(struct route *route) {
    double value = 1, sum;
    for (int i = 0; i < BATCH; i++)
        route->allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static MPI_Request unanswered;

static void failed_polls(struct route *route) {
    int found;
    for (int i = 0; i < BATCH; i++)
        route->test(&unanswered, &found, MPI_STATUS_IGNORE);
}

#ifdef __clang__
static void regions(struct route *route) {
    (void)route;
    for (int i = 0; i < BATCH; i++) {
#pragma omp parallel
        __asm__ volatile("");
    }
}

static void barriers(struct route *route) {
    (void)route;
#pragma omp parallel
    for (int i = 0; i < BATCH; i++) {
#pragma omp barrier
    }
}
#else
static void empty_body(void *route) { (void)route; }

static void regions(struct route *route) {
    for (int i = 0; i < BATCH; i++)
        route->parallel(empty_body, route, 0, 0);
}

static void barrier_body(void *route) {
    for (int i = 0; i < BATCH; i++)
        ((struct route *)route)->barrier();
}

static void barriers(struct route *route) { route->parallel(barrier_body, route, 0, 0); }
#endif

static double time_each(void (*batch)(struct route *), int route) {
    double start = now_ns();
    batch(&routes[route]);
    return (now_ns() - start) / BATCH;
}

static void measure_mpi(const char *name, void (*batch)(struct route *)) {
    double added[BATCHES];
    for (int i = 0; i < BATCHES; i++) {
        double first = time_each(batch, i % 2), second = time_each(batch, 1 - i % 2);
        added[i] = i % 2 ? first - second : second - first;
    }
    if (rank == 0)
        printf("%s %f\n", name, median(added));
}

static void measure_polls(void) {
    MPI_Irecv(NULL, 0, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &unanswered);
    measure_mpi("poll", failed_polls);
    MPI_Cancel(&unanswered);
    MPI_Wait(&unanswered, MPI_STATUS_IGNORE);
}

/* One cache line goes to and fro, which shows how far apart the host has put the two cores. */
static void round_trips(struct route *route) {
    static _Alignas(64) int turn;
    (void)route;
    turn = 0;
#pragma omp parallel num_threads(2)
    for (int i = omp_get_thread_num(); i < 2 * BATCH; i += 2) {
        while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) != i) {
        }
        __atomic_store_n(&turn, i + 1, __ATOMIC_RELEASE);
    }
}

/* A line for each batch: the latency before and after, then regions and barriers by each route. */
static void measure_openmp(void) {
    for (int i = 0; i < BATCHES / 4; i++) {
        double before = time_each(round_trips, 0), region[2], barrier[2];
        for (int route = 0; route < 2; route++) {
            region[route] = time_each(regions, route);
            barrier[route] = time_each(barriers, route);
        }
        printf("batch %f %f %f %f %f %f\n", before, time_each(round_trips, 0), region[0], region[1],
               barrier[0], barrier[1]);
    }
}

/* The time is not on the stack, or Headroom would take the program to be paced by the clock. */
static double read_clock(clockid_t clock) {
    static struct timespec time;
    clock_gettime(clock, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static double off_core_ns(void) {
    return read_clock(CLOCK_MONOTONIC) - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static double other_threads_ns(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID) - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static double cycles(void) { return (double)__builtin_ia32_rdtsc(); }

/* Spins on the cycle counter, and sums the short gaps in which it kept its core, and the CPU time
 * of the process's other threads. The tool's part is the difference to a run without it. */
static double lost_ns_per_s(double seconds) {
    double start_ns = read_clock(CLOCK_MONOTONIC), start = cycles(), passed_ns = 0;
    while (passed_ns < 5e6)
        passed_ns = read_clock(CLOCK_MONOTONIC) - start_ns;
    double cycle_ns = passed_ns / (cycles() - start);
    double lost_ns = -other_threads_ns(), off_ns = off_core_ns(), last = cycles();
    for (double end = last + 1e9 * seconds / cycle_ns; last < end;) {
        double now = cycles(), gap_ns = (now - last) * cycle_ns;
        if (gap_ns > 500) {
            double off_before_ns = off_ns;
            off_ns = off_core_ns();
            gap_ns -= off_ns - off_before_ns;
            lost_ns += gap_ns < 2e5 ? gap_ns : 0;
            now = cycles();
        }
        last = now;
    }
    return (lost_ns + other_threads_ns()) / seconds;
}

/* A run's first seconds touch new pages, and Headroom's thread wakes most often in them. Later,
 * samples thin out. Without a tool there is nothing to wait for. */
static void print_interruptions(void) {
    double pace = getenv("LD_PRELOAD") ? 1 : 0.01;
    double at_first = lost_ns_per_s(0.5);
    lost_ns_per_s(3.5 * pace);
    double soon = lost_ns_per_s(2);
    lost_ns_per_s(24 * pace);
    printf("at_first %f\nsoon %f\nlater %f\n", at_first, soon, lost_ns_per_s(8));
}

static void print_peak_memory(void) {
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            printf("peak_kib %ld\n", strtol(line + 6, NULL, 10));
    if (status)
        fclose(status);
}

static void spin_briefly(void) {
    for (double until = now_ns() + 1e5; now_ns() < until;) {
    }
}

/* A ring exchange and a reduction in each step, with a little work on every thread. */
static void use_memory(double seconds) {
    int size, going = 1;
    double value = 0, end = now_ns() + 1e9 * seconds;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    while (going) {
#pragma omp parallel
        spin_briefly();
        MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, (rank + 1) % size, 0, (rank + size - 1) % size,
                             0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        going = now_ns() < end;
        MPI_Allreduce(MPI_IN_PLACE, &going, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    }
    print_peak_memory();
}

/* Thirty frames of 200 bytes. Each makes one of two calls, as a bit of `way` says. */
#define FRAME(name, callee)                                                                        \
    static __attribute__((noinline)) void name(unsigned way, void (*work)(void)) {                 \
        volatile char locals[200];                                                                 \
        if (way & 1) {                                                                             \
            callee(way >> 1, work);                                                                \
            locals[0] = 1;                                                                         \
        } else {                                                                                   \
            callee(way / 2 + (1U << 31), work);                                                    \
            locals[1] = 2;                                                                         \
        }                                                                                          \
    }
#define FIVE_FRAMES(name, callee)                                                                  \
    FRAME(name##4, callee)                                                                         \
    FRAME(name##3, name##4) FRAME(name##2, name##3) FRAME(name##1, name##2) FRAME(name, name##1)

static void at_depth(unsigned way, void (*work)(void)) {
    (void)way;
    work();
}
FIVE_FRAMES(five_deep, at_depth)
FIVE_FRAMES(ten_deep, five_deep)
FIVE_FRAMES(fifteen_deep, ten_deep)
FIVE_FRAMES(twenty_deep, fifteen_deep)
FIVE_FRAMES(twenty_five_deep, twenty_deep)
FIVE_FRAMES(thirty_deep, twenty_five_deep)

/* Every sample finds a new path, which is the worst for memory. */
static void use_many_paths(double seconds) {
    unsigned seed = 1;
    for (double end = now_ns() + 1e9 * seconds; now_ns() < end;)
        thirty_deep((unsigned)rand_r(&seed), spin_briefly);
    print_peak_memory();
}

int main(int argc, char **argv) {
    const char *what = argc > 1 ? argv[1] : "empty";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    routes[0] = (struct route){
        direct("PMPI_Get_version", "PMPI_Send"),      direct("PMPI_Get_version", "PMPI_Recv"),
        direct("PMPI_Get_version", "PMPI_Allreduce"), direct("PMPI_Get_version", "PMPI_Test"),
        direct("omp_get_level", "GOMP_parallel"),     direct("omp_get_level", "GOMP_barrier")};
    routes[1] = (struct route){MPI_Send,
                               MPI_Recv,
                               MPI_Allreduce,
                               MPI_Test,
                               dlsym(RTLD_DEFAULT, "GOMP_parallel"),
                               dlsym(RTLD_DEFAULT, "GOMP_barrier")};
    if (strcmp(what, "mpi") == 0) {
        measure_mpi("send", null_send);
        measure_mpi("ping_pong", ping_pong);
        measure_mpi("allreduce", allreduce);
        measure_polls();
    } else if (strcmp(what, "openmp") == 0) {
        measure_openmp();
    } else if (strcmp(what, "spin") == 0) {
        thirty_deep(0, print_interruptions);
    } else if (strcmp(what, "memory") == 0 && argc > 2) {
        use_memory(strtod(argv[2], NULL));
    } else if (strcmp(what, "paths") == 0 && argc > 2) {
        use_many_paths(strtod(argv[2], NULL));
    }
    return MPI_Finalize();
}
