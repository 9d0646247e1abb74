#include "postproc/analysis/threads/split.h"

#include "postproc/analysis/run/rows.h"
#include "postproc/analysis/run/useful_time.h"
#include "postproc/util/sums.h"

#include <math.h>

const char *hr_why_no_activities(const struct hr_run_model *run) {
    if (!run->timed)
        return hr_run_unknown_because(run);
    HR_SCAN(first, run, samples)
        return first->activity >= 0
                   ? NULL
                   : "an earlier Headroom measured this run, and did not tell the kernel's time "
                     "apart. Run the program again.";
    if (hr_run_note(run, "samples"))
        return hr_run_note(run, "samples");
    return run->info->sample_period_s > 0 ? "the run used too little CPU time for a sample."
                                          : "sampling was off. Unset HEADROOM_SAMPLE_RATE.";
}

/* Turns the sampled times in `split` into parts of the thread's useful time. */
static void fit(const struct hr_run_model *run, const struct hr_run_thread *thread, bool is_known,
                struct hr_split *split) {
    struct hr_useful_time time = hr_useful_time_of(run, thread);
    double *part_s = split->part_s, cpu_s = time.cpu_s;
    if (part_s[HR_COMPUTES] + part_s[HR_FAULTS] + part_s[HR_CALLS_SYSTEM] <= 0)
        part_s[HR_COMPUTES] = 1;
    double sampled_s = part_s[HR_COMPUTES] + part_s[HR_FAULTS] + part_s[HR_CALLS_SYSTEM];
    for (int activity = 0; activity < HR_IS_BLOCKED; activity++)
        part_s[activity] *= is_known ? cpu_s / sampled_s : NAN;
    part_s[HR_IS_BLOCKED] = time.blocked_s;
    part_s[HR_WAITS_FOR_CORE] = time.core_wait_s;
}

static void split_rank(const struct hr_run_model *run, const struct hr_run_rank *rank,
                       bool is_known, hr_packed *all) {
    size_t count = 0;
    g_autofree struct hr_sample *samples = HR_ROWS_OF(run, samples, rank, &count);
    g_autofree struct hr_split *splits = g_new0(struct hr_split, rank->thread_count);
    for (size_t i = 0; i < count; i++)
        if (samples[i].state == HR_USEFUL && samples[i].activity >= 0)
            splits[samples[i].thread].part_s[samples[i].activity] += samples[i].cpu_s;
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        fit(run, &rank->threads[slot], is_known, &splits[slot]);
        hr_packed_append(all, &splits[slot]);
    }
}

static void *split_all(const struct hr_run_model *run) {
    hr_packed *splits = hr_packed_new(sizeof(struct hr_split));
    bool is_known = !hr_why_no_activities(run);
    for (size_t i = 0; i < run->rank_count; i++)
        split_rank(run, &run->ranks[i], is_known, splits);
    return splits;
}

struct hr_split hr_split_of(const struct hr_run_model *run, const struct hr_run_thread *thread) {
    const hr_packed *splits =
        hr_run_cached(run, "split", split_all, (GDestroyNotify)hr_packed_unref);
    return *(const struct hr_split *)hr_packed_at(splits, (size_t)(thread - run->threads));
}

struct hr_split hr_sum_splits(const struct hr_run_model *run, const struct hr_run_thread *threads,
                              size_t count) {
    struct hr_split sum = {0};
    for (size_t i = 0; i < count; i++) {
        struct hr_split split = hr_split_of(run, &threads[i]);
        for (int part = 0; threads[i].counted && part < HR_PART_COUNT; part++)
            sum.part_s[part] += split.part_s[part];
    }
    return sum;
}

static void *sum_kernel_times(const struct hr_run_model *run) {
    struct hr_kernel_totals totals = {.sampled_kernel_s = hr_why_no_activities(run) ? NAN : 0};
    for (size_t i = 0; i < run->thread_count; i++) {
        struct hr_thread row = hr_row_of(&run->threads[i]);
        if (!run->threads[i].counted)
            continue;
        totals.kernel_s += row.system_s;
        totals.futex_s += row.looks < 0 ? NAN : row.futex_s;
        totals.polling_s += row.looks < 0 ? NAN : row.polling_s;
        totals.looks =
            MIN(totals.looks, row.looks) < 0 ? -1 : hr_saturating_add(totals.looks, row.looks);
    }
    HR_SCAN(sample, run, samples)
        if (sample->activity > HR_COMPUTES &&
            hr_run_thread(run, sample->rank, sample->thread)->counted)
            totals.sampled_kernel_s += sample->cpu_s;
    return g_memdup2(&totals, sizeof totals);
}

struct hr_kernel_totals hr_kernel_totals_of(const struct hr_run_model *run) {
    if (!run->timed)
        return (struct hr_kernel_totals){NAN, NAN, NAN, NAN, -1};
    return *(struct hr_kernel_totals *)hr_run_cached(run, "kernel totals", sum_kernel_times,
                                                     g_free);
}
