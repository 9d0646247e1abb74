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

static void *split_all(const struct hr_run_model *run) {
    struct hr_split *splits = g_new0(struct hr_split, run->thread_count);
    HR_SCAN(sample, run, samples)
        if (sample->state == HR_USEFUL && sample->activity >= 0)
            splits[hr_run_thread(run, sample->rank, sample->thread) - run->threads]
                .part_s[sample->activity] += sample->cpu_s;
    bool is_known = !hr_why_no_activities(run);
    for (size_t i = 0; i < run->thread_count; i++)
        fit(run, &run->threads[i], is_known, &splits[i]);
    return splits;
}

struct hr_split hr_split_of(const struct hr_run_model *run, const struct hr_run_thread *thread) {
    const struct hr_split *splits = hr_run_cached(run, "split", split_all, g_free);
    return splits[thread - run->threads];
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

struct hr_kernel_totals hr_kernel_totals_of(const struct hr_run_model *run) {
    if (!run->timed)
        return (struct hr_kernel_totals){NAN, NAN, NAN, NAN, -1};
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
    return totals;
}
