/* Each program's runs in time. */
#include "postproc/analysis/jobs/sums.h"
#include "postproc/views/jobs/columns.h"
#include "postproc/views/jobs/views.h"

enum { PROGRAMS = 8, RUNS_OF_EACH = 200, BRIEF_ROWS = 10 };

/* Program by program, and the latest first. */
static GPtrArray *choose_runs(const struct hr_job_set *set, bool takes_all) {
    g_autoptr(GPtrArray) programs = hr_sum_jobs(set->jobs, HR_BY_PROGRAM);
    g_autoptr(GHashTable) runs_of =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    if (!takes_all)
        g_ptr_array_set_size(programs, MIN((int)programs->len, PROGRAMS));
    for (guint i = 0; i < programs->len; i++)
        g_hash_table_insert(runs_of,
                            (void *)((struct hr_job_sum *)programs->pdata[i])->worst->is.program,
                            g_ptr_array_new());
    for (guint i = 0; i < set->jobs->len; i++) {
        struct hr_job *job = set->jobs->pdata[i];
        GPtrArray *runs = g_hash_table_lookup(runs_of, job->is.program);
        if (runs)
            g_ptr_array_add(runs, job);
    }
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < programs->len; i++) {
        GPtrArray *runs = g_hash_table_lookup(
            runs_of, ((struct hr_job_sum *)programs->pdata[i])->worst->is.program);
        g_ptr_array_sort(runs, hr_compare_job_times);
        for (guint age = 0; age < runs->len && (takes_all || age < RUNS_OF_EACH); age++)
            g_ptr_array_add(chosen, runs->pdata[runs->len - 1 - age]);
    }
    return chosen;
}

static const char *remark_on(const struct hr_job *run) {
    if (!run->has.complete)
        return "incomplete";
    if (run->is_slow)
        return run->is_new_build ? "slower, new build" : "slower";
    return run->is_new_build ? "new build" : NULL;
}

void hr_jobs_history(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    g_autoptr(GPtrArray) list = choose_runs(set, set->selection.programs != NULL);
    struct hr_job *const *runs = (struct hr_job *const *)list->pdata;
    struct hr_section *table = hr_add_table(document, "history", "History",
                                            "Each program's runs, the latest first", list->len);
    table->text_rows = rows == HR_ONE_SCREEN ? BRIEF_ROWS : rows;
    table->brief = rows == HR_ONE_SCREEN;
    hr_add_program_column(table, runs);
    hr_add_run_columns(table, runs, HR_DETAIL);
    HR_ADD_COLUMN(table, "threads", runs[row]->has.threads, "Threads", HR_KIND_COUNT,
                  "Those that enter the efficiency", 0);
    HR_ADD_COLUMN(table, "elapsed_s", runs[row]->has.elapsed_s, "Elapsed", HR_KIND_SECONDS,
                  "The time that was measured", 0);
    HR_ADD_COLUMN(table, "usual_s", runs[row]->usual_s, "Usual", HR_KIND_SECONDS,
                  "The median of other runs of its command, if there are four or more",
                  HR_OPTIONAL);
    HR_ADD_COLUMN(table, "lost_share", runs[row]->hours.lost / runs[row]->hours.held, "Lost",
                  HR_KIND_SHARE, "Lost over held core-hours", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "remark", remark_on(runs[row]), "Remark", HR_KIND_TEXT,
                  "Whether it is incomplete, slower than usual, or of a new build", 0);
    HR_ADD_COLUMN(table, "finding", runs[row]->is.finding, "First finding", HR_KIND_TEXT,
                  "The kind of the first finding in its report", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "parallel_efficiency", runs[row]->has.efficiency, "Efficiency",
                  HR_KIND_EFFICIENCY, "The useful share of its threads' time", HR_DETAIL);
    HR_ADD_COLUMN(table, "build_id", hr_known_text(runs[row]->is.build_id), "Build", HR_KIND_TEXT,
                  "The build id of its executable", HR_DETAIL);
    hr_add_file_column(table, runs, HR_DETAIL);
    if (list->len < set->jobs->len)
        hr_add_note(table,
                    "These are the latest %d runs of the %d programs that lose most. `--program "
                    "NAME` gives all runs of any program.",
                    RUNS_OF_EACH, PROGRAMS);
}
