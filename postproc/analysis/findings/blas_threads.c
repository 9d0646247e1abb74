/* A BLAS whose own threads compete with the program's for cores, or spin for want of work. */
#include "postproc/analysis/libraries/blas_threads.h"
#include "postproc/analysis/findings/memory_gain.h"
#include "postproc/analysis/machine/placement.h"
#include "postproc/analysis/run/useful_time.h"

#include <math.h>

/* Of the threads' time. */
static const double NOTICEABLE_SPIN = 0.1;
/* Of all busy time. A pool with less, such as one that only spins at the start, explains no waits.
 */
static const double BUSY_POOL = 0.15;
/* Of its cores' time. A job that had this much was not held back by other processes. */
static const double FILLED = 0.85;
/* How long threads spin is up to the scheduler, and varies by this factor between runs. So there is
 * only a range. */
static const double SPREAD = 2;

static const char *variable_of(const struct hr_blas_threads *threads) {
    if (threads->kind == HR_BLAS_MKL)
        return "MKL_NUM_THREADS";
    if (threads->kind == HR_BLAS_BLIS)
        return "BLIS_NUM_THREADS";
    /* A build of OpenBLAS for OpenMP ignores its own variable. */
    return threads->are_openmp ? "OMP_NUM_THREADS" : "OPENBLAS_NUM_THREADS";
}

/* On the node where ranks have fewest; 0 if unknown. */
static int cores_for_each_rank(const struct hr_run_model *run) {
    const struct hr_placement *placement = hr_placement_of(run);
    int fewest = 0;
    for (size_t i = 0; i < placement->node_count; i++) {
        const struct hr_node_placement *node = &placement->nodes[i];
        int ranks = 0, bound = 0;
        for (unsigned at = 0; at < node->threads->len; at++) {
            const struct hr_thread_placement *thread = node->threads->pdata[at];
            ranks += thread->thread->slot == 0;
            if (thread->binding)
                bound = MAX(bound, thread->binding->counts[HR_LEVEL_CORE]);
        }
        if (!node->topology || !ranks)
            continue;
        int cores = (node->allowed ? node->allowed->counts : node->topology->counts)[HR_LEVEL_CORE];
        cores = MAX(bound ? MIN(cores / ranks, bound) : cores / ranks, 1);
        fewest = fewest ? MIN(fewest, cores) : cores;
    }
    return fewest;
}

/* Those losses are how the crowding shows, and go with it. */
static void withdraw_symptoms(struct hr_finder *finder, bool is_alone) {
    static const char *const kinds[] = {
        "oversubscribed",   "shared_core",     "unbound",     "locks",
        "thread_imbalance", "openmp_overhead", "serial_code", "system_calls",
        "rank_imbalance",   "serialisation",   NULL};
    for (unsigned i = finder->findings->len; i-- > 0;) {
        const struct hr_finding *finding = finder->findings->pdata[i];
        if (g_strv_contains(kinds, finding->kind) ||
            (is_alone && finding->saves == HR_SAVES_CORE_WAITS))
            g_ptr_array_remove_index(finder->findings, i);
    }
}

/* Then the wait for cores is not all the job's own doing. */
static bool has_other_load(const struct hr_run_model *run, int cores) {
    const struct hr_placement *placement = hr_placement_of(run);
    /* Threads that yield to each other can look as if others had kept them from their cores. */
    if (placement->cpu_s >= FILLED * run->elapsed_s * cores * (double)run->rank_count)
        return false;
    for (size_t i = 0; i < placement->problem_count; i++)
        if (placement->problems[i].kind >= HR_DISPLACED &&
            placement->problems[i].kind <= HR_THROTTLED)
            return true;
    return false;
}

static void find_crowding(struct hr_finder *finder, const struct hr_blas_threads *threads,
                          int cores) {
    static const char title[] = "The BLAS starts more threads than there are cores";
    const struct hr_run_model *run = finder->measured;
    /* Each caller that has several threads goes through the one pool, so they are best alone. */
    int advised = threads->callers > 1 ? 1 : cores;
    bool is_alone = !has_other_load(run, cores);
    withdraw_symptoms(finder, is_alone);
    struct hr_finding *finding =
        hr_add_finding(finder, "slow_library", "threads", HR_TIER_MEASURED, title);
    finding->saves = HR_SAVES_CORE_WAITS;
    double speedup = run->elapsed_s / threads->alone_s;
    if (advised == 1 && is_alone && speedup >= HR_WORTH_MENTIONING && speedup < HR_MAX_SPEEDUP) {
        finding->weight = speedup;
        finding->speedup_low = fmax(speedup / SPREAD, 1);
        finding->speedup_high = speedup * SPREAD;
    }
    finding->place.module = threads->library->name;
    double share = threads->spin_s / hr_placement_of(run)->cpu_s;
    hr_explain_share(finder, finding, share, "spinning",
                     (struct hr_whole){hr_placement_of(run)->cpu_s, "CPU time", run});
    hr_add_sentence(
        finding->evidence,
        "%s has %s for %zu busy threads, of which %s started %zu. They spend %s of their "
        "time spinning while they wait for each other.",
        run->rank_count > 1 ? "Each rank" : "The program",
        hr_show_count((size_t)cores, "core").text, threads->callers + threads->pool,
        threads->library->name, threads->pool, HR_PERCENT(share));
    hr_tell_range(finder, finding, "That varies from run to run");
    finding->variant = "blas_threads";
    g_snprintf(finding->setting, sizeof finding->setting, "%s=%d", variable_of(threads), advised);
    hr_add_sentence(finding->advice,
                    "Set %s, and profile again: this hides other losses between threads and ranks.",
                    finding->setting);
}

/* The pool has cores, so its spinning costs them but little time. */
static void explain_spinning(struct hr_finder *finder, const struct hr_blas_threads *threads) {
    for (unsigned i = 0; i < finder->findings->len; i++) {
        struct hr_finding *finding = finder->findings->pdata[i];
        if (strcmp(finding->kind, "system_calls") != 0 ||
            !strstr(finding->evidence->str, "sched_yield"))
            continue;
        g_string_printf(finding->advice,
                        "The threads of %s spin while they have no work. Give it larger matrices, "
                        "or try %s=1 and use the cores for more ranks or jobs.",
                        threads->library->name, variable_of(threads));
    }
}

void hr_find_blas_threads(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->measured;
    struct hr_blas_threads threads = hr_blas_threads_of(run);
    if (!threads.library)
        return;
    int cores = cores_for_each_rank(run);
    if (cores && hr_lacks_cores(run) && threads.pool_busy_s >= BUSY_POOL * threads.all_busy_s &&
        threads.callers <= (size_t)cores && threads.callers + threads.pool > (size_t)cores)
        find_crowding(finder, &threads, cores);
    else if (hr_share_of_threads(run, threads.spin_s) >= NOTICEABLE_SPIN)
        explain_spinning(finder, &threads);
}
