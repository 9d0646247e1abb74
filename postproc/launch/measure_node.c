#include "postproc/launch/measure_node.h"

#include "postproc/isa/benchmarks.h"
#include "postproc/util/paths.h"

#include <glib/gstdio.h>
#include <math.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>

static const double MIB = 1 << 20, MEASURING_S = 0.4;
/* A thread that had less of its core than this was measuring some other program too. */
static const double LEAST_SHARE_OF_CORE = 0.8;

/* Profiles a program that does nothing, so that the node is described as in any other profile. */
static struct hr_run_model *describe_node(struct hr_error *error) {
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = g_dir_make_tmp("headroom-XXXXXX", &failure);
    if (!folder) {
        hr_fail(error, "%s", failure->message);
        return NULL;
    }
    g_autofree char *self = hr_installed_path("bin/headroom"), *complaints = NULL;
    g_autofree char *path = g_build_filename(folder, "node.h5", NULL);
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "HEADROOM_DISABLE");
    int status = -1;
    g_spawn_sync(NULL, (char *[]){self, "run", "-q", "-o", path, "--", "true", NULL}, environment,
                 G_SPAWN_DEFAULT, NULL, NULL, NULL, &complaints, &status, &failure);
    struct hr_run_model *run = status == 0 ? hr_run_load(path, 0, error) : NULL;
    if (status != 0)
        hr_fail(error, "cannot describe this node: %s",
                failure ? failure->message : g_strchomp(complaints));
    g_unlink(path);
    g_rmdir(folder);
    return run;
}

static double clock_s(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double measure_clock_hz(void) {
    enum { ROUNDS = 1000000 };
    double start_s = clock_s(CLOCK_THREAD_CPUTIME_ID);
    hr_isa_run_chain(ROUNDS);
    return (double)ROUNDS * HR_CHAIN_CYCLES / (clock_s(CLOCK_THREAD_CPUTIME_ID) - start_s);
}

/* One thread's triad. */
struct stream {
    int pu;
    double bytes;
    int *unready; /* Threads that have yet to fill their arrays. They start together. */
    double bytes_per_s;
    const char *failure;
};

static void time_triad(struct stream *stream, void *arrays, size_t bytes_each) {
    enum { MOVES = 4, BATCH_BYTES = 16 << 20 }; /* Two loads, and a store that first fetches. */
    double start_s = clock_s(CLOCK_MONOTONIC), start_cpu_s = clock_s(CLOCK_THREAD_CPUTIME_ID);
    double moved = 0, wall_s;
    do {
        for (size_t done = 0; done < BATCH_BYTES; done += bytes_each) {
            hr_isa_run_triad(arrays, bytes_each);
            moved += (double)(MOVES * bytes_each);
        }
        wall_s = clock_s(CLOCK_MONOTONIC) - start_s;
    } while (wall_s < MEASURING_S);
    double cpu_s = clock_s(CLOCK_THREAD_CPUTIME_ID) - start_cpu_s;
    stream->bytes_per_s = moved / cpu_s;
    if (cpu_s < LEAST_SHARE_OF_CORE * wall_s)
        stream->failure = "other programs are using its cores";
}

static void *run_stream(void *data) {
    enum {
        PAGE = 4096,
        STAGGER = 5 * HR_TRIAD_ALIGNMENT
    }; /* The arrays start in different sets. */
    struct stream *stream = data;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(stream->pu, &own);
    sched_setaffinity(0, sizeof own, &own);
    size_t bytes_each = (size_t)(stream->bytes / 3 / PAGE) * PAGE + STAGGER;
    void *arrays =
        mmap(NULL, 3 * bytes_each, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arrays != MAP_FAILED)
        memset(arrays, 0x3f, 3 * bytes_each); /* Ordinary numbers, on pages of their own. */
    g_atomic_int_dec_and_test(stream->unready);
    while (g_atomic_int_get(stream->unready) > 0)
        g_usleep(100);
    if (arrays == MAP_FAILED) {
        stream->failure = "there is not enough memory";
        return NULL;
    }
    time_triad(stream, arrays, bytes_each);
    munmap(arrays, 3 * bytes_each);
    return NULL;
}

/* With a thread on each of the first `count` PUs, and `bytes` for each thread. */
static bool try_bandwidth(const GArray *pus, guint count, double bytes, double *bytes_per_s,
                          struct hr_error *error) {
    g_autofree struct stream *streams = g_new(struct stream, count);
    g_autofree GThread **threads = g_new(GThread *, count);
    int unready = (int)count;
    for (guint i = 0; i < count; i++) {
        streams[i] =
            (struct stream){.pu = g_array_index(pus, int, i), .bytes = bytes, .unready = &unready};
        threads[i] = g_thread_try_new("triad", run_stream, &streams[i], NULL);
        if (!threads[i]) {
            streams[i].failure = "no more threads can be started";
            g_atomic_int_dec_and_test(&unready);
        }
    }
    const char *failure = NULL;
    *bytes_per_s = 0;
    for (guint i = 0; i < count; i++) {
        if (threads[i])
            g_thread_join(threads[i]);
        *bytes_per_s += streams[i].bytes_per_s;
        failure = failure ? failure : streams[i].failure;
    }
    return !failure || hr_fail(error, "cannot measure this node: %s", failure);
}

/* A daemon that wakes for a moment is no reason to give up. */
static bool measure_bandwidth(const GArray *pus, guint count, double bytes, double *bytes_per_s,
                              struct hr_error *error) {
    enum { TRIES = 3 };
    for (int attempt = 0; attempt < TRIES; attempt++)
        if (try_bandwidth(pus, count, bytes, bytes_per_s, error))
            return true;
    return false;
}

/* One PU of each core that this process may use. */
static GArray *allowed_cores(const struct hr_topology *topology) {
    GArray *pus = g_array_new(FALSE, FALSE, sizeof(int));
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int i = 0, last_core = -1; i < topology->counts[HR_LEVEL_PU]; i++) {
        int pu = topology->pus[i].index[HR_LEVEL_PU];
        if (topology->pus[i].core != last_core && CPU_ISSET(pu, &allowed)) {
            g_array_append_val(pus, pu);
            last_core = topology->pus[i].core;
        }
    }
    return pus;
}

static bool measure_rates(struct hr_node_kind kind, struct hr_machine_rates *rates,
                          struct hr_error *error) {
    const struct hr_machine *machine = kind.topology->machine;
    g_autoptr(GArray) pus = allowed_cores(kind.topology);
    if (pus->len == 0 || machine->l2_bytes <= 0 || machine->l3_bytes <= 0 || kind.memory_bytes <= 0)
        return hr_fail(error, "cannot measure this node: its cores, caches or memory are unknown");
    double l2 = (double)machine->l2_bytes, l3 = (double)machine->l3_bytes;
    double spare = (double)kind.memory_bytes / 4;
    const double sizes[] = {[HR_IN_L2] = l2 / 3,
                            [HR_IN_L3] = fmin(4 * l2, l3 / 2),
                            [HR_IN_MEMORY] = fmin(1024 * MIB, spare)};
    for (enum hr_data_level level = HR_IN_L2; level < HR_DATA_LEVEL_COUNT; level++)
        if (!measure_bandwidth(pus, 1, sizes[level], &rates->core_bytes_per_s[level], error))
            return false;
    rates->clock_hz = measure_clock_hz();
    rates->node_bytes_per_s = NAN;
    /* Cores that are not ours may be another job's, and so is their part of the bandwidth. */
    if ((int)pus->len < kind.topology->counts[HR_LEVEL_CORE])
        return true;
    double bytes = fmin(fmax(sizes[HR_IN_MEMORY] / pus->len, 64 * MIB), spare / pus->len);
    return measure_bandwidth(pus, pus->len, bytes, &rates->node_bytes_per_s, error);
}

bool hr_measure_node(struct hr_machine_rates *rates, struct hr_error *error) {
    *rates = (struct hr_machine_rates){0};
    if (!hr_isa_has_benchmarks())
        return hr_fail(error, "only x86-64 nodes can be measured");
    g_autoptr(hr_run_model) run = describe_node(error);
    return run && measure_rates(hr_node_kind_of(run), rates, error) &&
           hr_save_rates(hr_node_kind_of(run), rates, error);
}
