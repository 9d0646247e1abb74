#include "postproc/analysis/threads/counters.h"

#include "postproc/analysis/run/rows.h"
#include "postproc/analysis/run/useful_time.h"
#include "postproc/analysis/threads/split.h"

#include <math.h>

struct thread_counts {
    unsigned counted; /* A bit for each of the rows that is in use. */
    struct hr_thread_counter rows[HR_MAX_COUNTERS];
};

const struct hr_thread_counter *hr_thread_count(const struct hr_counters *counters, size_t thread,
                                                int id) {
    if (!counters->by_thread || id < 0)
        return NULL;
    const struct thread_counts *counts = hr_packed_at(counters->by_thread, thread);
    return counts->counted >> id & 1 ? &counts->rows[id] : NULL;
}

static double ratio(double part, double whole) { return whole > 0 ? part / whole : NAN; }

/* The runtime estimates it from samples. A thread that was too brief to be sure of one is too brief
 * to matter much, and its count divides as its time does. */
static double useful_count(const struct hr_run_model *run, const struct hr_run_thread *thread,
                           const struct hr_thread_counter *count) {
    static const double LONGEST_TICK_S = 0.01, SURE_TICKS = 3;
    struct hr_thread row = hr_row_of(thread);
    if (!isnan(count->useful) ||
        !(row.cpu_s < SURE_TICKS * fmax(run->info->sample_period_s, LONGEST_TICK_S)))
        return count->useful;
    return (double)count->total * (row.cpu_s > 0 ? fmin(row.state_s[HR_USEFUL] / row.cpu_s, 1) : 1);
}

/* The cycles leave out the kernel, so the time must too. */
static double useful_user_s(const struct hr_run_model *run, const struct hr_run_thread *thread) {
    double sampled_s = hr_split_of(run, thread).part_s[HR_COMPUTES];
    if (!isnan(sampled_s))
        return sampled_s;
    double kernel_share =
        fmin(fmax(ratio(hr_row_of(thread).system_s, hr_row_of(thread).cpu_s), 0), 1);
    return hr_useful_time_of(run, thread).cpu_s * (1 - kernel_share);
}

static unsigned flop_counters_of(const struct hr_counters *counters, size_t thread) {
    unsigned counted = 0;
    for (int id = 0; id < HR_MAX_COUNTERS; id++)
        counted |= hr_thread_count(counters, thread, id) ? 1U << id : 0;
    return hr_flop_counters(counters->flop_presets, counted);
}

static double flops_of(const struct hr_counters *counters, size_t thread) {
    unsigned left = flop_counters_of(counters, thread);
    double flops = left ? 0 : NAN;
    for (; left; left &= left - 1)
        flops += (double)hr_thread_count(counters, thread, __builtin_ctz(left))->total;
    return flops;
}

struct hr_rates hr_rates_of(const struct hr_run_model *run, const struct hr_counters *counters,
                            size_t first, size_t count) {
    double cycles = 0, user_s = 0, instructions = 0, paired_cycles = 0, flops = 0;
    for (size_t i = first; i < first + count; i++) {
        const struct hr_run_thread *thread = &run->threads[i];
        if (!thread->counted)
            continue;
        const struct hr_thread_counter *cycle = hr_thread_count(counters, i, counters->cycles);
        const struct hr_thread_counter *retired =
            hr_thread_count(counters, i, counters->instructions);
        double its_cycles = cycle ? useful_count(run, thread, cycle) : NAN;
        double its_instructions = retired ? useful_count(run, thread, retired) : NAN;
        if (!isnan(its_cycles)) {
            cycles += its_cycles;
            user_s += useful_user_s(run, thread);
        }
        if (!isnan(its_cycles + its_instructions)) {
            instructions += its_instructions;
            paired_cycles += its_cycles;
        }
        /* Unlike a ratio, a sum is wrong if any thread is left out. */
        flops += flops_of(counters, i);
    }
    if (!run->timed)
        return (struct hr_rates){NAN, NAN, NAN};
    return (struct hr_rates){ratio(instructions, paired_cycles), ratio(cycles, user_s) / 1e9,
                             ratio(flops, run->elapsed_s) / 1e9};
}

static int counted_id(const struct hr_counters *counters, const char *name) {
    for (int id = 0; id < HR_MAX_COUNTERS; id++)
        if (counters->sums[id].threads && g_ascii_strcasecmp(counters->sums[id].name, name) == 0)
            return id;
    return -1;
}

/* Each rank of a node has counted the same, over its own window. The longest count stands for all.
 */
static void sum_nodes(const struct hr_run_model *run, struct hr_counters *counters, int id) {
    g_autofree double *most = g_new0(double, run->hosts->len);
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_thread_counter *count = hr_thread_count(counters, i, id);
        size_t node = run->threads[i].rank->node;
        most[node] = fmax(most[node], count ? (double)count->total : 0);
    }
    counters->sums[id].total = 0;
    for (size_t node = 0; node < run->hosts->len; node++)
        counters->sums[id].total += most[node];
}

static void sum_rank(const struct hr_run_model *run, const struct hr_run_rank *rank,
                     struct hr_counters *counters) {
    size_t row_count = 0;
    g_autofree struct hr_thread_counter *rows = HR_ROWS_OF(run, thread_counters, rank, &row_count);
    g_autofree struct thread_counts *by_slot = g_new0(struct thread_counts, rank->thread_count);
    for (size_t i = 0; i < row_count; i++) {
        const struct hr_thread_counter *count = &rows[i];
        const struct hr_run_thread *thread = &rank->threads[count->thread];
        if (count->counter < 0 || count->counter >= HR_MAX_COUNTERS || count->total < 0)
            continue;
        by_slot[count->thread].counted |= 1U << count->counter;
        by_slot[count->thread].rows[count->counter] = *count;
        struct hr_counter_sum *sum = &counters->sums[count->counter];
        if (thread->counted || sum->scope != HR_COUNTS_THREAD) {
            sum->threads++;
            sum->total += (double)count->total;
            sum->useful += sum->scope == HR_COUNTS_THREAD ? useful_count(run, thread, count) : NAN;
        }
    }
    for (size_t slot = 0; slot < rank->thread_count; slot++)
        hr_packed_append(counters->by_thread, &by_slot[slot]);
}

static void *sum_counters(const struct hr_run_model *run) {
    struct hr_counters *counters = g_new0(struct hr_counters, 1);
    HR_EACH(counter, &run->profile, counters) {
        if (counter->counter < 0 || counter->counter >= HR_MAX_COUNTERS)
            continue;
        counters->sums[counter->counter].name = counter->name;
        if (counter->scope == HR_COUNTS_PROCESS || counter->scope == HR_COUNTS_NODE)
            counters->sums[counter->counter].scope = (enum hr_counter_scope)counter->scope;
        if (*counter->missing_because)
            counters->sums[counter->counter].missing_because = counter->missing_because;
    }
    if (run->profile.thread_counters.count > 0)
        counters->by_thread = hr_packed_new(sizeof(struct thread_counts));
    for (size_t i = 0; counters->by_thread && i < run->rank_count; i++)
        sum_rank(run, &run->ranks[i], counters);
    for (int id = 0; id < HR_MAX_COUNTERS; id++)
        if (counters->sums[id].scope == HR_COUNTS_NODE)
            sum_nodes(run, counters, id);
    counters->cycles = counted_id(counters, "PAPI_TOT_CYC");
    counters->instructions = counted_id(counters, "PAPI_TOT_INS");
    counters->flop_presets = hr_flop_presets_of(&run->profile);
    for (size_t i = 0; counters->by_thread && i < run->thread_count; i++)
        counters->flop_counters |= run->threads[i].counted ? flop_counters_of(counters, i) : 0;
    counters->rates = hr_rates_of(run, counters, 0, run->thread_count);
    return counters;
}

static void free_counters(void *pointer) {
    hr_packed_unref(((struct hr_counters *)pointer)->by_thread);
    g_free(pointer);
}

const struct hr_counters *hr_counters_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "counters", sum_counters, free_counters);
}
