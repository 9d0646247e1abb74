/* OpenMP parallel regions. */
#include "postproc/analysis/threads/regions.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 30 };

static const struct hr_field fields[] = {
    {"share", "Of the run", HR_KIND_SHARE, "Its wall time over the elapsed time", 0},
    {"wall_s", "Time", HR_KIND_SECONDS, "From fork to join, on the rank that spent longest in it",
     0},
    {"starts", "Starts", HR_KIND_COUNT, "The most times that one rank started it", HR_OPTIONAL},
    {"threads", "Threads", HR_KIND_COUNT, "The most threads of one rank that took part", HR_DETAIL},
    {"efficiency", "Efficiency", HR_KIND_EFFICIENCY,
     "Useful share of its threads' time outside MPI", 0},
    {"imbalance", "Imbalance", HR_KIND_SHARE, "Share spent waiting at barriers or for tasks", 0},
    {"overhead", "Overhead", HR_KIND_SHARE, "Share spent forking, joining and fetching work",
     HR_OPTIONAL},
    {"locks", "Locks", HR_KIND_SHARE, "Share spent waiting for locks", HR_OPTIONAL},
    {"mean_s", "Each", HR_KIND_SECONDS, "Mean time from fork to join", HR_OPTIONAL},
    {0}};

static void put_region(struct hr_section *table, const struct hr_run_model *run,
                       const struct hr_region_sum *sum) {
    const double *state_s = sum->state_s;
    double outside_s = state_s[HR_USEFUL] + state_s[HR_OMP_IMBALANCE] + state_s[HR_OMP_OVERHEAD] +
                       state_s[HR_LOCK] + state_s[HR_IDLE];
    if (!run->timed)
        outside_s = NAN;
    hr_put_place(table, run, sum->key.module, sum->key.offset);
    hr_put_number(table, run->timed ? sum->wall_s / run->elapsed_s : NAN);
    hr_put_number(table, sum->wall_s);
    hr_put_number(table, sum->starts.most);
    hr_put_number(table, sum->team.most);
    hr_put_number(table, state_s[HR_USEFUL] / outside_s);
    hr_put_number(table, state_s[HR_OMP_IMBALANCE] / outside_s);
    hr_put_number(table, state_s[HR_OMP_OVERHEAD] / outside_s);
    hr_put_number(table, state_s[HR_LOCK] / outside_s);
    hr_put_number(table, sum->wall_s / sum->starts.most);
    hr_put_states(table, run, state_s, 1);
}

void hr_view_regions(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *table = hr_add_table(
        document, "regions", "OpenMP regions",
        "A region's states are summed over all threads, without regions nested in it", NULL);
    hr_add_place_fields(table, "region", "Region", "Where the program starts it");
    hr_add_fields(table, NULL, fields);
    size_t first_state = table->columns->len;
    hr_add_state_fields(table, run);
    for (size_t i = first_state; i < table->columns->len; i++)
        hr_column_at(table, i)->field.flags |= HR_DETAIL;
    table->text_rows = TEXT_ROWS;
    const GPtrArray *sums = hr_regions_of(run)->sums->rows;
    for (size_t i = 0; i < sums->len; i++)
        put_region(table, run, sums->pdata[i]);
}
