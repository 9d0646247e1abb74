/* A job whose ranks mostly sleep, so that a hundred fit on two cores, and which watches what a
 * preloaded tool does to it. Link it with -rdynamic, so that its stand-ins for libc come first.
 *
 *   wide_job SECONDS MILLISECONDS
 *
 * Each second, every thread works for MILLISECONDS at the ends of many call paths, and then the
 * ranks exchange messages. Each rank leaves its figures in the file `figures-RANK`. */
#include <fcntl.h>
#include <glob.h>
#include <mpi.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Waiting. MPI polls and yields, which takes more CPU time the longer the queue for a core is. Here
 * it sleeps instead, and the short stretches between two sleeps are summed, to be left out. */

static double polling_cpu_s;

static void nap(void) {
    static _Thread_local double last_s;
    const double longest_poll_s = 100e-6;
    double before_s = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    syscall(SYS_nanosleep, &(struct timespec){0, 2000000}, NULL);
    double after_s = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    if (gettid() == getpid())
        polling_cpu_s += after_s - (before_s - last_s < longest_poll_s ? last_s : before_s);
    last_s = after_s;
}

int sched_yield(void) {
    nap();
    return 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int nanosleep(const struct timespec *length, struct timespec *left) {
    if (length->tv_sec > 0 || length->tv_nsec > 1000000)
        return (int)syscall(SYS_nanosleep, length, left);
    return sched_yield();
}

/* What is done to the spool, in each part of the job. */

static enum { START, RUN, ROLL_CALL, WRITE, PARTS } part;
static struct {
    double unix_s, cpu_s; /* At its start. */
    long operations, writes, bytes;
} parts[PARTS + 1];

static void begin_part(int next) {
    parts[next].unix_s = seconds_on(CLOCK_REALTIME);
    parts[next].cpu_s = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - polling_cpu_s;
    part = next;
}

static bool is_in_spool(const char *path) {
    bool found = path && strstr(path, ".spool-");
    parts[part].operations += found;
    return found;
}

static ssize_t count_write(int descriptor, ssize_t written) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (written > 0 && readlink(link, path, sizeof path - 1) > 0 && is_in_spool(path)) {
        parts[part].writes++;
        parts[part].bytes += written;
    }
    return written;
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
    return count_write(descriptor, syscall(SYS_write, descriptor, bytes, size));
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
    return count_write(descriptor, syscall(SYS_pwrite64, descriptor, bytes, size, offset));
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    unsigned mode = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    is_in_spool(path);
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int stat(const char *path, struct stat *status) {
    is_in_spool(path);
    return fstatat(AT_FDCWD, path, status, 0);
}

int utimensat(int folder, const char *path, const struct timespec times[2], int flags) {
    is_in_spool(path);
    return (int)syscall(SYS_utimensat, folder, path, times, flags);
}

/* A rank finds the roll call's verdict under this name. */
int access(const char *path, int mode) {
    int result = (int)syscall(SYS_faccessat, AT_FDCWD, path, mode);
    if (is_in_spool(path) && result == 0 && strstr(path, "/together") && part == ROLL_CALL)
        begin_part(WRITE);
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The work: 16 callers of 16 functions, each with many instructions. */

#define TWICE(code) code code
#define SIXTEEN(make)                                                                              \
    make(0) make(1) make(2) make(3) make(4) make(5) make(6) make(7) make(8) make(9) make(10)       \
        make(11) make(12) make(13) make(14) make(15)
#define LEAF(n)                                                                                    \
    static __attribute__((noinline)) double leaf_##n(double x) {                                   \
        for (int i = 0; i < 4; i++) {                                                              \
            TWICE(TWICE(TWICE(TWICE(TWICE(x = x * 0.5 + (n);)))))                                  \
        }                                                                                          \
        return x;                                                                                  \
    }
SIXTEEN(LEAF)
#define LEAF_NAME(n) leaf_##n,
static double (*const leaves[])(double) = {SIXTEEN(LEAF_NAME)};
#define CALLER(n)                                                                                  \
    static __attribute__((noinline)) double caller_##n(double x) {                                 \
        for (int i = 0; i < 16; i++)                                                               \
            x = leaves[i](x) + (n);                                                                \
        return x;                                                                                  \
    }
SIXTEEN(CALLER)
#define CALL(n) x = caller_##n(x);

static double work(double seconds) {
    double x = 1, end_s = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end_s) {
        SIXTEEN(CALL)
    }
    return x;
}

static long number_in(const char *folder, const char *name, const char *label) {
    char path[128], text[4096] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return -1;
    const char *found = fread(text, 1, sizeof text - 1, file) ? strstr(text, label) : NULL;
    fclose(file);
    return found ? strtol(found + strlen(label), NULL, 10) : -1;
}

static void sleep_until(double unix_s) {
    struct timespec end = {(time_t)unix_s, (long)(1e9 * (unix_s - (double)(time_t)unix_s))};
    while (clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &end, NULL) != 0)
        continue;
}

static void step(int rank, int ranks, double work_s) {
    double sum = 0;
#pragma omp parallel reduction(+ : sum)
    sum += work(work_s);
    MPI_Sendrecv_replace(&sum, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* Prints the CPU time of the tool's threads and the bytes that it has saved, 20 times a second. */
static void *watch_saves(void *figures) {
    clockid_t clocks[8];
    size_t count = 0;
    glob_t tasks = {0};
    glob("/proc/self/task/*", 0, NULL, &tasks);
    for (size_t i = 0; i < tasks.gl_pathc && count < 8; i++)
        if (number_in(tasks.gl_pathv[i], "comm", "headroom") >= 0) /* As pthread_getcpuclockid. */
            clocks[count++] = (clockid_t)(~number_in(tasks.gl_pathv[i], "stat", "") * 8 + 6);
    globfree(&tasks);
    for (int look = 0; __atomic_load_n(&part, __ATOMIC_RELAXED) == RUN; look++) {
        sleep_until(parts[RUN].unix_s + 0.05 * look);
        double cpu_s = 0;
        long bytes = parts[RUN].bytes;
        for (size_t i = 0; i < count; i++)
            cpu_s += seconds_on(clocks[i]);
        fprintf(figures, "own_cpu_s %f\nsaved_bytes %ld\n", cpu_s, bytes);
    }
    return NULL;
}

static void run(int rank, int ranks, long seconds, double work_s, FILE *figures) {
    pthread_t watcher;
    bool watches = ranks == 1 && pthread_create(&watcher, NULL, watch_saves, figures) == 0;
    for (long second = 0; second < seconds; second++) {
        sleep_until(parts[RUN].unix_s + (double)second + 0.25);
        step(rank, ranks, work_s);
    }
    begin_part(ROLL_CALL);
    if (watches)
        pthread_join(watcher, NULL);
}

static void print_parts(FILE *figures) {
    static const char *const names[] = {"start", "run", "roll", "write", "end"};
    for (int i = 0; i <= PARTS; i++)
        fprintf(figures,
                "%s_unix_s %f\n%s_cpu_s %f\n%s_operations %ld\n%s_writes %ld\n%s_bytes %ld\n",
                names[i], parts[i].unix_s, names[i], parts[i].cpu_s, names[i], parts[i].operations,
                names[i], parts[i].writes, names[i], parts[i].bytes);
}

int main(int argc, char **argv) {
    int rank, ranks, level;
    begin_part(START);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    begin_part(RUN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char name[32];
    snprintf(name, sizeof name, "figures-%d", rank);
    FILE *figures = argc == 3 ? fopen(name, "w") : NULL;
    if (!figures)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    run(rank, ranks, strtol(argv[1], NULL, 10), strtod(argv[2], NULL) / 1000, figures);
    MPI_Finalize();
    begin_part(PARTS);
    print_parts(figures);
    struct rusage helpers;
    getrusage(RUSAGE_CHILDREN, &helpers);
    fprintf(figures, "peak_kib %ld\nhelpers_cpu_s %f\n",
            number_in("/proc/self", "status", "VmHWM:"),
            (double)(helpers.ru_utime.tv_sec + helpers.ru_stime.tv_sec) +
                1e-6 * (double)(helpers.ru_utime.tv_usec + helpers.ru_stime.tv_usec));
    return fclose(figures);
}
