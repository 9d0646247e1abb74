#include "postproc/analysis/threads/regions.h"

#include "postproc/analysis/run/rows.h"

#include <math.h>

/* A fork does not start all threads at once: the news takes this long to reach a worker. */
static const double FORK_SKEW_S = 0.5e-6;

static struct hr_region_sum *sum_of(struct hr_regions *regions, const struct hr_region *row) {
    return hr_group_row(regions->sums, (struct hr_group_key){row->module, row->offset, 0});
}

static void add_row(struct hr_region_sum *sum, const struct hr_region *row) {
    hr_rank_peak_add(&sum->starts, row->rank, (double)row->starts);
    hr_rank_peak_add(&sum->wall, row->rank, row->wall_s);
    hr_rank_peak_add(&sum->team, row->rank, 1);
    for (int state = 0; state < HR_STATE_COUNT; state++)
        sum->state_s[state] += row->state_s[state];
    sum->nested_s += fmax(row->nested_s, 0);
    sum->rank_wall_s += row->wall_s;
    sum->rank_longest_s = fmax(sum->rank_longest_s, row->wall_s);
    sum->rank_looks += (double)row->looks;
    sum->rank_doubled_looks += (double)row->doubled_looks;
    sum->rank_starts += (double)row->starts;
    sum->rank_team++;
    sum->rank_lock_s += row->state_s[HR_LOCK];
    sum->rank_imbalance_s += row->state_s[HR_OMP_IMBALANCE];
}

/* A moment counts once, however many of the rank's threads had the region open then. */
static double open_s(const struct hr_region_sum *sum, double window_s) {
    double open_s = sum->rank_longest_s; /* If it was too brief for a look. */
    if (sum->rank_looks > 0)
        open_s = sum->rank_wall_s * fmax(1 - sum->rank_doubled_looks / sum->rank_looks, 0);
    else if (sum->rank_looks < 0 && sum->rank_wall_s <= window_s) /* An older profile. */
        open_s = sum->rank_wall_s;
    return fmin(open_s, window_s);
}

/* Threads that queue for a lock reach the next barrier in that order, so those at the front wait
 * there as long as those at the back waited for the lock. */
static void finish_rank(struct hr_regions *regions, size_t rank, double window_s,
                        struct hr_region_sum *sum) {
    double caused_s = fmin(sum->rank_lock_s, sum->rank_imbalance_s);
    double rest_s = sum->rank_imbalance_s - caused_s;
    sum->lock_barrier_s += caused_s;
    sum->imbalance_s += rest_s;
    regions->lock_barrier_s[rank] += caused_s;
    regions->skew_s[rank] +=
        fmin(rest_s, sum->rank_starts * fmax(sum->rank_team - 1, 0) * FORK_SKEW_S);
    sum->wall_s = fmax(sum->wall_s, open_s(sum, window_s));
    sum->rank_wall_s = sum->rank_longest_s = sum->rank_looks = sum->rank_doubled_looks = 0;
    sum->rank_lock_s = sum->rank_imbalance_s = sum->rank_starts = sum->rank_team = 0;
}

static void *sum_regions(const struct hr_run_model *run) {
    struct hr_regions *regions = g_new(struct hr_regions, 1);
    regions->sums = hr_groups_new(sizeof(struct hr_region_sum));
    regions->lock_barrier_s = g_new0(double, run->rank_count);
    regions->skew_s = g_new0(double, run->rank_count);
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        size_t count = 0;
        g_autofree struct hr_region *rows = HR_ROWS_OF(run, regions, &run->ranks[rank], &count);
        for (size_t i = 0; i < count; i++)
            add_row(sum_of(regions, &rows[i]), &rows[i]);
        for (size_t i = 0; i < count; i++)
            finish_rank(regions, rank, run->ranks[rank].row->window_s, sum_of(regions, &rows[i]));
    }
    hr_groups_sort(regions->sums, offsetof(struct hr_region_sum, wall_s));
    return regions;
}

static void free_regions(void *pointer) {
    struct hr_regions *regions = pointer;
    hr_groups_free(regions->sums);
    g_free(regions->lock_barrier_s);
    g_free(regions->skew_s);
    g_free(regions);
}

const struct hr_regions *hr_regions_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "regions", sum_regions, free_regions);
}
