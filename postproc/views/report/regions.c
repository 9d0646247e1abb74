/* OpenMP parallel regions. */
#include "postproc/analysis/threads/regions.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 30 };

/* A state's share of the region's time outside MPI. What a nested region loses is in its own row.
 */
static double share_of(const struct hr_run_model *run, const struct hr_region_sum *sum,
                       enum hr_state state) {
    const double *state_s = sum->state_s;
    double outside_s = state_s[HR_USEFUL] + state_s[HR_OMP_IMBALANCE] + state_s[HR_OMP_OVERHEAD] +
                       state_s[HR_LOCK] + state_s[HR_IDLE] + sum->nested_s;
    double part_s = state_s[state] + (state == HR_USEFUL ? sum->nested_s : 0);
    return run->timed ? part_s / outside_s : NAN;
}

void hr_add_regions(const struct hr_run_model *run, enum hr_detail detail,
                    struct hr_document *document) {
    const GPtrArray *list = hr_regions_of(run)->sums->rows;
    const struct hr_region_sum **sums = (void *)list->pdata;
    struct hr_section *table = hr_add_table(
        document, "regions", detail == HR_IN_BRIEF ? "Top OpenMP regions" : "OpenMP regions",
        "A region's states are summed over all threads, without regions nested in it", list->len);
    table->text_rows = TEXT_ROWS;
    hr_add_place_columns(table, run, list->pdata, "region", "Region",
                         "Where the program starts it");
    HR_ADD_COLUMN(table, "share", run->timed ? sums[row]->wall_s / run->elapsed_s : NAN,
                  "Of the run", HR_KIND_SHARE, "Its wall time over the elapsed time", 0);
    HR_ADD_COLUMN(table, "wall_s", sums[row]->wall_s, "Time", HR_KIND_SECONDS,
                  "From fork to join, on the rank that spent longest in it", 0);
    HR_ADD_COLUMN(table, "starts", sums[row]->starts.most, "Starts", HR_KIND_COUNT,
                  "The most times that one rank started it", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "threads", sums[row]->team.most, "Threads", HR_KIND_COUNT,
                  "The most threads of one rank that took part", HR_DETAIL);
    HR_ADD_COLUMN(
        table, "efficiency", share_of(run, sums[row], HR_USEFUL), "Efficiency", HR_KIND_EFFICIENCY,
        HR_OUTSIDE_MPI(run, "Share of its threads' time", " that is useful, or in nested regions"),
        0);
    HR_ADD_COLUMN(table, "imbalance", share_of(run, sums[row], HR_OMP_IMBALANCE), "Imbalance",
                  HR_KIND_SHARE, "Share spent waiting at barriers or for tasks", 0);
    HR_ADD_COLUMN(table, "overhead", share_of(run, sums[row], HR_OMP_OVERHEAD), "Overhead",
                  HR_KIND_SHARE, "Share spent forking, joining and fetching work", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "locks", share_of(run, sums[row], HR_LOCK), "Locks", HR_KIND_SHARE,
                  "Share spent waiting for locks", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "mean_s", sums[row]->wall.most / sums[row]->starts.most, "Each",
                  HR_KIND_SECONDS, "Mean time from fork to join", HR_OPTIONAL);
    g_autofree const double **state_s = g_new(const double *, list->len);
    for (size_t i = 0; i < list->len; i++)
        state_s[i] = sums[i]->state_s;
    for (int state = 0; state < HR_STATE_COUNT; state++)
        hr_add_state_column(table, run, state, state_s, HR_DETAIL);
    if (detail == HR_IN_BRIEF)
        hr_show_top_rows(table, "share");
}

void hr_view_regions(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_regions(run, HR_IN_FULL, document);
}
