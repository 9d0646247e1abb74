/* Runs that are slower than their like, and nodes that are often late. */
#include "postproc/analysis/jobs/late_nodes.h"
#include "postproc/util/paths.h"
#include "postproc/views/jobs/columns.h"
#include "postproc/views/jobs/views.h"

#include <math.h>

static double extra_hours(const struct hr_job *run) {
    return run->hours.held * (1 - run->usual_s / run->has.elapsed_s);
}

static int costliest_first(const void *left, const void *right) {
    double a = extra_hours(*(void *const *)left), b = extra_hours(*(void *const *)right);
    return (a < b) - (a > b);
}

static GPtrArray *slow_runs_of(const struct hr_job_set *set) {
    GPtrArray *runs = g_ptr_array_new();
    for (guint i = 0; i < set->jobs->len; i++)
        if (((struct hr_job *)set->jobs->pdata[i])->is_slow)
            g_ptr_array_add(runs, set->jobs->pdata[i]);
    g_ptr_array_sort(runs, costliest_first);
    return runs;
}

static size_t count_suspects(const GArray *nodes) {
    size_t count = 0;
    while (count < nodes->len && g_array_index(nodes, struct hr_node_record, count).is_suspect)
        count++;
    return count;
}

static void add_slow_runs(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    g_autoptr(GPtrArray) list = slow_runs_of(set);
    struct hr_job *const *runs = (struct hr_job *const *)list->pdata;
    struct hr_section *table = hr_add_table(
        document, "slow_runs", "Slower than their like",
        "Runs that took longer than the user's other runs of that command explain", list->len);
    table->text_rows = rows;
    hr_add_program_column(table, runs);
    HR_ADD_COLUMN(table, "slowdown", runs[row]->has.elapsed_s / runs[row]->usual_s, "Took",
                  HR_KIND_SPEEDUP, "Its time over the usual one", 0);
    hr_add_run_columns(table, runs, 0);
    HR_ADD_COLUMN(table, "elapsed_s", runs[row]->has.elapsed_s, "Elapsed", HR_KIND_SECONDS,
                  "The time that was measured", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "usual_s", runs[row]->usual_s, "Usual", HR_KIND_SECONDS,
                  "The median of the others", 0);
    HR_ADD_COLUMN(table, "new_build", runs[row]->is_new_build, "New build", HR_KIND_FLAG,
                  "Whether all the others had another build of the program", HR_OPTIONAL);
    hr_add_file_column(table, runs, HR_OPTIONAL);
    size_t compared = 0;
    for (guint i = 0; i < set->jobs->len; i++)
        compared += !isnan(((struct hr_job *)set->jobs->pdata[i])->usual_s);
    if (compared == 0)
        hr_add_note(table, "No run can be judged: that takes five runs of one command.");
    else if (list->len == 0)
        hr_add_note(table, "None of the %s with others to compare is slower than those.",
                    hr_show_count(compared, "run").text);
    else
        hr_add_note(table, "The same command may have read a larger input. `headroom compare` on "
                           "a usual run and a slow one shows what changed.");
}

static void add_late_nodes(const struct hr_job_set *set, size_t rows,
                           struct hr_document *document) {
    g_autoptr(GArray) list = hr_judge_nodes(set->jobs);
    const struct hr_node_record *nodes = (void *)list->data;
    struct hr_section *table =
        hr_add_table(document, "late_nodes", "Nodes that are often late",
                     "Nodes that others wait for in more runs than the programs and chance explain",
                     count_suspects(list));
    table->text_rows = rows;
    HR_ADD_COLUMN(table, "node", nodes[row].host, "Node", HR_KIND_TEXT, "Its name", 0);
    HR_ADD_COLUMN(table, "cluster", hr_known_text(nodes[row].cluster), "Cluster", HR_KIND_TEXT,
                  "Slurm's cluster", HR_DETAIL);
    HR_ADD_COLUMN(table, "runs", nodes[row].runs, "Runs", HR_KIND_COUNT,
                  "Complete runs that it shared with other nodes", 0);
    HR_ADD_COLUMN(table, "late_runs", nodes[row].late_runs, "Late in", HR_KIND_COUNT,
                  "Those in which it worked longer than the others, by 5% of the run or more", 0);
    HR_ADD_COLUMN(table, "expected_runs", nodes[row].expected_runs, "Expected", HR_KIND_NUMBER,
                  "The same for a sound node in its places", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "delay", nodes[row].delay, "By", HR_KIND_SHARE,
                  "How much longer it worked where it was late, as a share of the run", 0);
    if (list->len == 0)
        hr_add_note(table, "No node can be judged: no complete run has several.");
    else if (table->row_count == 0)
        hr_add_note(table, "None of the %s in runs on several nodes stands out.",
                    hr_show_count(list->len, "node").text);
}

void hr_jobs_outliers(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    add_slow_runs(set, rows, document);
    add_late_nodes(set, rows, document);
}

void hr_tell_of_outliers(const struct hr_job_set *set, struct hr_section *prose) {
    g_autoptr(GPtrArray) runs = slow_runs_of(set);
    g_autoptr(GArray) nodes = hr_judge_nodes(set->jobs);
    size_t suspects = count_suspects(nodes);
    if (runs->len > 0) {
        const struct hr_job *run = runs->pdata[0];
        g_autofree char *label = hr_job_label(run);
        hr_add_note(prose, "Slower than usual: %s%s%.40s took %s as long (--view outliers).",
                    runs->len > 1
                        ? hr_printed(prose->document, "%s; ", hr_show_count(runs->len, "run").text)
                        : "",
                    label ? "job " : "", label ? label : hr_file_name(run->file),
                    hr_show(HR_KIND_SPEEDUP, run->has.elapsed_s / run->usual_s).text);
    }
    if (suspects > 0) {
        const struct hr_node_record *node = (void *)nodes->data;
        hr_add_note(prose, "Often late: %s%.40s in %zu of its %s (--view outliers).",
                    suspects > 1
                        ? hr_printed(prose->document, "%s; ", hr_show_count(suspects, "node").text)
                        : "",
                    node->host, node->late_runs, hr_show_count(node->runs, "run").text);
    }
}
