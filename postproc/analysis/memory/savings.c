#include "postproc/analysis/memory/savings.h"

#include "postproc/analysis/memory/usage.h"
#include "postproc/analysis/system/stays.h"

#include <math.h>

/* A fault leaves the TLB and the caches cold, which slows the instructions after it. This is their
 * loss for each second in the kernel, as in the programs of tests/bench/predictions.py. */
static const double AFTER_FAULTS[HR_SAVING_ESTIMATES] = {0, 0.03, 0.12};
/* The most of the other time that this loss is taken to be. */
static const double MOST_AFTER_FAULTS[HR_SAVING_ESTIMATES] = {0, 1.0 / 3, 0.6};
/* But new pages come warm from being cleared, and memory that was kept may not. */
static const double LEAST_KEPT = 0.9;
/* Above all in memset and memcpy, which then run at one core's speed to memory, if the blocks are
 * larger than a usual last cache. */
static const double BULK_BYTES_PER_S = 8.5e9, CACHED_BYTES = 32 << 20;
/* One core clears a huge page about this fast. */
static const double CLEARED_BYTES_PER_S = 10e9;

static struct hr_memory_savings new_savings(const struct hr_run_model *run) {
    struct hr_memory_savings savings;
    for (int estimate = 0; estimate < HR_SAVING_ESTIMATES; estimate++)
        savings.thread_s[estimate] = g_new0(double, run->thread_count);
    return savings;
}

void hr_clear_memory_savings(struct hr_memory_savings *savings) {
    for (int estimate = 0; estimate < HR_SAVING_ESTIMATES; estimate++)
        g_free(savings->thread_s[estimate]);
}

static double useful_cpu_s(const struct hr_run_model *run, size_t thread) {
    struct hr_split split = hr_split_of(run, &run->threads[thread]);
    return fmax(split.part_s[HR_COMPUTES] + split.part_s[HR_FAULTS] + split.part_s[HR_CALLS_SYSTEM],
                0);
}

/* Of the sampled time in something that has this share of a thread's CPU time. */
static double variance_of(const struct hr_run_model *run, double share, double cpu_s) {
    return fmax(run->sample_weight_s, HR_USUAL_TICK_S) * cpu_s * share * fmax(1 - share, 0);
}

static bool is_in_group(const struct hr_run_model *run, size_t thread, bool of_main_threads) {
    return run->threads[thread].counted && (run->threads[thread].slot == 0) == of_main_threads;
}

/* The gain is decided by the extremes among threads and ranks, and among many of them those would
 * be the samples' noise. So each is drawn towards its group's mean, as far as noise explains their
 * scatter (the James-Stein estimator). Sets each one's standard error too. */
static void shrink_to_mean(const struct hr_run_model *run, bool of_main_threads, double *thread_s,
                           double *error_s) {
    double sum_s = 0, all_cpu_s = 0, noise = 0, scatter = 0;
    for (size_t i = 0; i < run->thread_count; i++)
        if (is_in_group(run, i, of_main_threads)) {
            sum_s += thread_s[i];
            all_cpu_s += useful_cpu_s(run, i);
        }
    if (!(sum_s > 0 && all_cpu_s > 0))
        return;
    double share = sum_s / all_cpu_s;
    for (size_t i = 0; i < run->thread_count; i++)
        if (is_in_group(run, i, of_main_threads)) {
            noise += variance_of(run, share, useful_cpu_s(run, i));
            scatter += pow(thread_s[i] - share * useful_cpu_s(run, i), 2);
        }
    double own = scatter > noise ? 1 - noise / scatter : 0;
    for (size_t i = 0; i < run->thread_count; i++) {
        double cpu_s = useful_cpu_s(run, i);
        if (!is_in_group(run, i, of_main_threads) || cpu_s <= 0)
            continue;
        thread_s[i] = own * thread_s[i] + (1 - own) * share * cpu_s;
        error_s[i] = sqrt(variance_of(run, thread_s[i] / cpu_s, cpu_s) *
                          (own + (1 - own) * cpu_s / all_cpu_s));
    }
}

/* Gives two standard errors for each thread, which the caller frees. */
static double *smooth(const struct hr_run_model *run, double *thread_s) {
    double *error_s = g_new0(double, run->thread_count);
    shrink_to_mean(run, true, thread_s, error_s);
    shrink_to_mean(run, false, thread_s, error_s);
    for (size_t i = 0; i < run->thread_count; i++)
        error_s[i] *= 2;
    return error_s;
}

/* A thread that maps or unmaps holds a lock, for which the others sleep in their calls and faults.
 * The caller frees the result. */
static double *waits_for_mappings(const struct hr_run_model *run) {
    double *thread_s = g_new0(double, run->thread_count);
    HR_EACH_STAY(stay, run)
    if (stay->counted && stay->row.state == HR_USEFUL && hr_is_blocked(stay) &&
        (hr_family_of(stay) == HR_CALL_MEMORY ||
         (hr_waits_for_page(stay) && stay->thread && hr_row_of(stay->thread).major_faults == 0)))
        hr_add_to_threads(run, stay, stay->time_s, thread_s);
    return thread_s;
}

/* Waits at barriers and for a core get shorter with the work, and faults are the least even part of
 * that. But long waits have causes of their own. */
static double waits_that_go(const struct hr_run_model *unloaded, size_t thread, double saved_s,
                            double cpu_s) {
    const struct hr_run_thread *there = &unloaded->threads[thread];
    double waits_s = there->state_s[HR_OMP_IMBALANCE] + fmax(there->state_s[HR_USEFUL] - cpu_s, 0);
    return saved_s * fmin(waits_s / cpu_s, 0.05);
}

/* How far the rank's memory rises and falls in the second half of the run. */
static double swing_bytes(const struct hr_rank_memory *rank) {
    g_autofree struct hr_memory_bin *bins = hr_bins_of(rank);
    double most = 0, least = INFINITY;
    for (size_t i = rank->bin_count / 2; i < rank->bin_count; i++) {
        most = fmax(most, (double)bins[i].most_bytes - (double)bins[i].file_bytes);
        least = fmin(least, (double)bins[i].least_bytes);
    }
    return most - least;
}

/* What memset and memcpy would take longer on memory that was kept, summed over threads. */
static double cold_writes_s(const struct hr_run_model *run) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    const struct hr_rank_memory *ranks = hr_memory_usage_of(run)->ranks;
    double faults_s = faults->all.cost_s[HR_REFAULTS] + faults->all.cost_s[HR_FIRST_TOUCH];
    double bytes = 0;
    for (size_t i = 0; i < run->rank_count; i++)
        if (ranks[i].row && swing_bytes(&ranks[i]) > CACHED_BYTES)
            bytes += hr_fault_count(run, i) * (double)ranks[i].row->page_bytes;
    double needed_s = bytes * faults->bulk_refaults_s / faults_s / BULK_BYTES_PER_S;
    return CLAMP(needed_s - faults->bulk_computing_s, 0, faults->bulk_refaults_s / 2);
}

struct hr_memory_savings hr_savings_by_keeping(const struct hr_run_model *run,
                                               const struct hr_run_model *unloaded) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    const double *all_s = faults->all.cost_s;
    double repeated = all_s[HR_REFAULTS] / (all_s[HR_REFAULTS] + all_s[HR_FIRST_TOUCH]);
    g_autofree double *kernel_s = g_new(double, run->thread_count);
    for (size_t i = 0; i < run->thread_count; i++)
        kernel_s[i] = faults->thread_s[HR_REFAULTS][i] + repeated * faults->thread_s[HR_MAPPING][i];
    g_autofree double *error_s = smooth(run, kernel_s), *locked_s = waits_for_mappings(run);
    double cold = cold_writes_s(run) / (all_s[HR_REFAULTS] + repeated * all_s[HR_MAPPING]);
    struct hr_memory_savings savings = new_savings(run);
    for (size_t i = 0; i < run->thread_count; i++) {
        double cpu_s = useful_cpu_s(run, i);
        if (!(kernel_s[i] > 0 && cpu_s > 0))
            continue;
        const double sampled_s[HR_SAVING_ESTIMATES] = {
            fmax(LEAST_KEPT * kernel_s[i] - error_s[i], 0), kernel_s[i],
            fmin(kernel_s[i] + error_s[i], (kernel_s[i] + cpu_s) / 2)};
        for (int estimate = 0; estimate < HR_SAVING_ESTIMATES; estimate++) {
            double saved_s = sampled_s[estimate];
            saved_s += fmin(AFTER_FAULTS[estimate] * saved_s,
                            MOST_AFTER_FAULTS[estimate] * fmax(cpu_s - saved_s, 0));
            saved_s *= 1 - (estimate == HR_SAVES_MOST ? cold / 2 : cold);
            if (estimate != HR_SAVES_LEAST)
                saved_s += repeated * locked_s[i] +
                           waits_that_go(unloaded, i, saved_s, cpu_s + locked_s[i]);
            savings.thread_s[estimate][i] = saved_s;
        }
    }
    return savings;
}

double hr_new_bytes(const struct hr_run_model *run) {
    const struct hr_rank_memory *ranks = hr_memory_usage_of(run)->ranks;
    double bytes = 0;
    for (size_t i = 0; i < run->rank_count; i++) {
        g_autofree struct hr_memory_bin *bins = hr_bins_of(&ranks[i]);
        bytes += bins ? ranks[i].peak_bytes - (double)bins->most_bytes : 0;
    }
    return bytes;
}

/* A huge page must still be cleared. At the least there is no gain, as the kernel may have none. */
struct hr_memory_savings hr_savings_by_huge_pages(const struct hr_run_model *run) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    double clearing_s = hr_new_bytes(run) / CLEARED_BYTES_PER_S;
    double saved = CLAMP(1 - clearing_s / faults->all.cost_s[HR_FIRST_TOUCH], 0, 0.9);
    struct hr_memory_savings savings = new_savings(run);
    double *likely_s = savings.thread_s[HR_SAVES_LIKELY];
    memcpy(likely_s, faults->thread_s[HR_FIRST_TOUCH], run->thread_count * sizeof *likely_s);
    g_autofree double *error_s = smooth(run, likely_s);
    for (size_t i = 0; i < run->thread_count; i++) {
        savings.thread_s[HR_SAVES_MOST][i] =
            fmin(likely_s[i] + error_s[i], (likely_s[i] + useful_cpu_s(run, i)) / 2);
        likely_s[i] *= saved;
    }
    return savings;
}

/* Reuse may have costs of its own. It may also save the code around the calls, and cache misses. */
struct hr_memory_savings hr_savings_by_reuse(const struct hr_run_model *run, double share) {
    struct hr_memory_savings savings = new_savings(run);
    double *likely_s = savings.thread_s[HR_SAVES_LIKELY];
    memcpy(likely_s, hr_page_faults_of(run)->thread_s[HR_ALLOCATOR],
           run->thread_count * sizeof *likely_s);
    g_autofree double *error_s = smooth(run, likely_s);
    for (size_t i = 0; i < run->thread_count; i++) {
        savings.thread_s[HR_SAVES_MOST][i] =
            fmin(1.3 * likely_s[i] + error_s[i], (likely_s[i] + useful_cpu_s(run, i)) / 2);
        likely_s[i] *= share;
        savings.thread_s[HR_SAVES_LEAST][i] = likely_s[i] / 2;
    }
    return savings;
}
