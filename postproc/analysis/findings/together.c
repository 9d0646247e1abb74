/* Speedups can neither be added nor multiplied: work that is taken off the busiest rank also ends
 * the others' wait for it. So each finding's seconds are taken out of the part of the run that they
 * belong to, and the run's length is computed again from what is left. docs/report.md has the
 * formulas. */
#include "postproc/analysis/findings/together.h"

#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/run/free_cores.h"

#include <math.h>

/* Several high ends together may claim nearly the whole run, but what the findings leave of it was
 * measured too. At least this much of that stays. */
static const double LEAST_OF_REST = 0.6;

/* Seconds of a rank's mean thread. */
struct rank_saving {
    double work_s;
    double waits_for_work_s; /* Other threads' waits for that work. */
    double waits_s;          /* From the findings on threads' waits. */
};

struct savings {
    struct rank_saving *ranks;
    double elapsed_s[HR_SAVING_COUNT]; /* What the findings of each sort would save on their own. */
    double best_speedup;
    double best_on_free_cores;
    double on_free_cores; /* The speedup from the findings on the load, which the others assume. */
};

static double saved_s(const struct hr_run_model *run, double speedup) {
    return run->elapsed_s * (1 - 1 / speedup);
}

/* Without figures for each rank, the least that would give this speedup: the busiest ranks come
 * down to one level. This is hr_speedup_without, backwards. */
static double least_saving_s(const struct hr_run_model *run, size_t rank, double speedup) {
    const struct hr_metrics *metrics = &run->metrics;
    double level_s = metrics->max_outside_s * fmax(1 - saved_s(run, speedup) / metrics->ideal_s, 0);
    return fmax(hr_outside_mpi_s(&run->loads[rank], run->elapsed_s) - level_s, 0);
}

static void add_to_ranks(const struct hr_run_model *run, const struct hr_finding *finding,
                         double speedup, struct rank_saving *ranks) {
    /* A finding that has only a range keeps the speedup of its ranks' seconds as its weight. */
    double scale = saved_s(run, speedup) /
                   saved_s(run, isnan(finding->speedup) ? finding->weight : finding->speedup);
    for (size_t i = 0; i < run->rank_count; i++) {
        double threads = (double)MAX(run->loads[i].threads, 1);
        double all_s = finding->rank_saved_s ? scale * finding->rank_saved_s[i] / threads
                                             : least_saving_s(run, i, speedup);
        if (finding->saves == HR_SAVES_THREAD_WAITS) {
            ranks[i].waits_s += all_s;
            continue;
        }
        /* Work of which no more is known is taken to be one thread's. */
        double work_s = (finding->rank_work_s ? scale * finding->rank_work_s[i] : all_s) / threads;
        ranks[i].work_s += work_s;
        ranks[i].waits_for_work_s += fmax(all_s - work_s, 0);
    }
}

bool hr_counts_together(const struct hr_finding *finding) {
    return finding->speedup > 1 || (finding->speedup_low >= 1 && finding->speedup_high > 1);
}

static double speedup_at(const struct hr_finding *finding, enum hr_range_point point) {
    return point == HR_AT_MOST    ? finding->speedup_high
           : point == HR_AT_LEAST ? finding->speedup_low
                                  : finding->speedup;
}

static void add_finding(const struct hr_run_model *run, const struct hr_finding *finding,
                        double speedup, struct savings *savings) {
    if (!hr_counts_together(finding) || !(speedup > 1))
        return;
    if (finding->saves == HR_SAVES_CORE_WAITS) {
        savings->on_free_cores *= speedup;
        savings->best_on_free_cores = fmax(savings->best_on_free_cores, speedup);
        return;
    }
    savings->best_speedup = fmax(savings->best_speedup, speedup);
    savings->elapsed_s[finding->saves] += saved_s(run, speedup);
    if (finding->saves == HR_SAVES_WORK || finding->saves == HR_SAVES_THREAD_WAITS)
        add_to_ranks(run, finding, speedup, savings->ranks);
}

/* The share of `part_s` that is left without `taken_s`. */
static double kept(double part_s, double taken_s) {
    return part_s > 0 ? fmax(1 - taken_s / part_s, 0) : 1;
}

static double outside_after_s(const struct hr_rank_load *load, const struct rank_saving *saving,
                              double elapsed_s) {
    double outside_s = hr_outside_mpi_s(load, elapsed_s);
    double useful_s = fmin(load->state_s[HR_USEFUL] / (double)load->threads, outside_s);
    double work_kept = kept(useful_s, saving->work_s);
    /* Waits that end with the work may be the very ones that another finding ends. */
    double waits_kept = kept(outside_s - useful_s, fmax(saving->waits_s, saving->waits_for_work_s));
    return useful_s * work_kept + (outside_s - useful_s) * waits_kept;
}

static double elapsed_after_s(const struct hr_run_model *run, const struct savings *savings) {
    const struct hr_metrics *before = &run->metrics;
    double max_s = 0, sum_s = 0, threads = 0;
    for (size_t i = 0; i < run->rank_count; i++) {
        const struct hr_rank_load *load = &run->loads[i];
        if (load->threads == 0)
            continue;
        double outside_s = outside_after_s(load, &savings->ranks[i], run->elapsed_s);
        max_s = fmax(max_s, outside_s);
        sum_s += outside_s * (double)load->threads;
        threads += (double)load->threads;
    }
    const double *taken_s = savings->elapsed_s;
    double mean_s = sum_s / threads;
    double imbalance_s = (max_s - mean_s) * kept(before->max_outside_s - before->mean_outside_s,
                                                 taken_s[HR_SAVES_RANK_IMBALANCE]);
    /* As in hr_speedup_without, turns get shorter with the work that is done in them. */
    double turns_s = fmax(before->ideal_s - before->max_outside_s - taken_s[HR_SAVES_TURNS], 0) *
                     kept(before->max_outside_s, before->max_outside_s - max_s);
    double transfer_s = fmax(run->elapsed_s - before->ideal_s - taken_s[HR_SAVES_TRANSFER], 0);
    return mean_s + imbalance_s + turns_s + transfer_s;
}

/* Findings with a figure are taken at one point, and those that have only a range at another.
 * The caller frees `ranks`. */
static struct savings savings_at(const struct hr_run_model *measured,
                                 enum hr_range_point of_figures, enum hr_range_point of_ranges) {
    const GPtrArray *findings = hr_findings_of(measured);
    const struct hr_run_model *run = hr_on_free_cores(measured);
    struct savings savings = {.ranks = g_new0(struct rank_saving, run->rank_count),
                              .best_speedup = 1,
                              .best_on_free_cores = 1,
                              .on_free_cores = 1};
    for (size_t i = 0; i < findings->len; i++) {
        const struct hr_finding *finding = findings->pdata[i];
        add_finding(run, finding,
                    speedup_at(finding, isnan(finding->speedup) ? of_ranges : of_figures),
                    &savings);
    }
    return savings;
}

static double most_speedup(const struct hr_run_model *measured) {
    const struct hr_run_model *run = hr_on_free_cores(measured);
    struct savings savings = savings_at(measured, HR_LIKELY, HR_AT_MOST);
    double rest_s = LEAST_OF_REST * elapsed_after_s(run, &savings);
    g_free(savings.ranks);
    return run->elapsed_s / rest_s;
}

double hr_speedup_together(const struct hr_run_model *measured, enum hr_range_point point) {
    const struct hr_run_model *run = hr_on_free_cores(measured);
    /* A finding that has only a range promises its low end. */
    struct savings savings = savings_at(measured, point, point == HR_LIKELY ? HR_AT_LEAST : point);
    double together =
        savings.best_speedup > 1 ? run->elapsed_s / elapsed_after_s(run, &savings) : 1;
    g_free(savings.ranks);
    if (point == HR_AT_MOST && together > 1)
        together = fmin(together, most_speedup(measured));
    /* Findings on the load may claim the same waits for a core. */
    struct hr_load_cost load = hr_load_cost_of(measured);
    double unloaded = fmin(savings.on_free_cores, point == HR_AT_MOST ? load.high : load.speedup);
    unloaded = fmax(unloaded, savings.best_on_free_cores);
    /* Estimates that together leave no time have overlapped. */
    return unloaded * fmax(savings.best_speedup, together < HR_MAX_SPEEDUP ? together : 1);
}
