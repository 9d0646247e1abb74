/* The shares that findings on waits quote. */
#include "postproc/analysis/mpi/ending.h"
#include "postproc/analysis/run/free_cores.h"
#include "postproc/analysis/threads/causes.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

static void add_ranks(const struct hr_run_model *run, bool is_known, struct hr_section *record) {
    const struct hr_metrics *metrics = &run->metrics;
    double whole_s = is_known && !run->lacks_ranks ? run->elapsed_s : NAN;
    unsigned flags = HR_BAR | HR_ESTIMATE | (run->info->ranks > 1 ? 0 : HR_DETAIL);
    HR_ADD_COLUMN(record, "uneven_ranks",
                  (metrics->max_outside_s - metrics->mean_outside_s) / whole_s, "Uneven ranks",
                  HR_KIND_SHARE, "The busiest rank's work beyond the mean", flags);
    HR_ADD_COLUMN(record, "turns", (metrics->ideal_s - metrics->max_outside_s) / whole_s,
                  "Taking turns", HR_KIND_SHARE,
                  "What even the busiest rank waits, with MPI-IO and polling", flags);
    HR_ADD_COLUMN(record, "transfer", (run->elapsed_s - metrics->ideal_s) / whole_s, "Transfer",
                  HR_KIND_SHARE, "What a free network would save", flags);
    HR_ADD_COLUMN(record, "most_work_s", isnan(whole_s) ? NAN : metrics->max_outside_s, "Most work",
                  HR_KIND_SECONDS, "The busiest rank's time outside MPI", HR_DETAIL);
    HR_ADD_COLUMN(record, "mean_work_s", isnan(whole_s) ? NAN : metrics->mean_outside_s,
                  "Mean work", HR_KIND_SECONDS, "The mean of all ranks", HR_DETAIL);
}

static void add_threads(const struct hr_run_model *run, bool is_known, struct hr_section *record) {
    static const struct {
        enum hr_state cause;
        const char *key, *label, *help;
    } lines[] = {
        {HR_OMP_IMBALANCE, "uneven_threads", "Uneven threads", "At barriers, for uneven work"},
        {HR_LOCK, "locks", "Locks", "With the barrier waits that they cause"},
        {HR_OMP_OVERHEAD, "openmp_overhead", "OpenMP overhead", "With the waits for late forks"},
        {HR_IDLE, "serial_code", "Serial code", "Workers are idle between regions"},
    };
    unsigned flags =
        HR_BAR | HR_ESTIMATE | (run->counted_threads > run->rank_count ? 0 : HR_DETAIL);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        HR_ADD_COLUMN(record, lines[i].key,
                      is_known && !run->threads_unmeasured ? hr_share_caused_by(run, lines[i].cause)
                                                           : NAN,
                      lines[i].label, HR_KIND_SHARE, lines[i].help, flags);
}

void hr_view_wait_causes(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *record =
        hr_add_record(document, "wait_causes", "Waits by cause",
                      "Shares of the run for ranks, and of all threads' time for threads");
    bool hung = hr_looks_hung(run), is_known = run->timed && !hung;
    const struct hr_run_model *free_run = hr_on_free_cores(run);
    add_ranks(free_run, is_known, record);
    add_threads(free_run, is_known, record);
    hr_explain_null(record, NULL, hung ? "the run may have hung." : hr_run_unknown_because(run));
    record->data_only = !is_known || (run->info->ranks == 1 && run->counted_threads == 1);
    if (free_run != run && !record->data_only)
        hr_add_note(record, "This is as on free cores, like the findings.");
}
