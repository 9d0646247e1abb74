/* Every run, worst first. */
#include "postproc/analysis/jobs/hours.h"
#include "postproc/util/dates.h"
#include "postproc/views/jobs/columns.h"
#include "postproc/views/jobs/views.h"

#include <math.h>

enum { WORST_ROWS = 10 };

static void add_names(struct hr_section *table, struct hr_job *const *runs) {
    HR_ADD_COLUMN(table, "job", hr_known_text(runs[row]->is.job), "Slurm job", HR_KIND_TEXT,
                  "Its own id, which each task of an array has too", HR_DETAIL);
    HR_ADD_COLUMN(table, "step", hr_known_text(runs[row]->is.step), "Step", HR_KIND_TEXT,
                  "Its step of that job", HR_DETAIL);
    HR_ADD_COLUMN(table, "account", hr_known_text(runs[row]->is.account), "Account", HR_KIND_TEXT,
                  "The account that was charged", HR_DETAIL);
    hr_explain_null(table, "account", HR_NO_ACCOUNT);
    HR_ADD_COLUMN(table, "partition", hr_known_text(runs[row]->is.partition), "Partition",
                  HR_KIND_TEXT, "Slurm's partition", HR_DETAIL);
    HR_ADD_COLUMN(table, "cluster", hr_known_text(runs[row]->is.cluster), "Cluster", HR_KIND_TEXT,
                  "Slurm's cluster", HR_DETAIL);
    HR_ADD_COLUMN(table, "owner", runs[row]->has.owner, "Owner", HR_KIND_ID,
                  "The user id that owns the file, which its content cannot change", HR_DETAIL);
    HR_ADD_COLUMN(table, "command", hr_known_text(runs[row]->is.command), "Command", HR_KIND_TEXT,
                  "The start of its command line", HR_DETAIL);
    HR_ADD_COLUMN(table, "ended", hr_known_text(hr_show_minute(runs[row]->has.end_s).text), "Ended",
                  HR_KIND_TEXT, "In local time", HR_DETAIL);
}

static void add_report_figures(struct hr_section *table, struct hr_job *const *runs) {
    HR_ADD_COLUMN(table, "finding_title", runs[row]->is.finding_title, "Its title", HR_KIND_TEXT,
                  "The first finding in its report", HR_DETAIL);
    HR_ADD_COLUMN(table, "complete", runs[row]->has.complete, "Complete", HR_KIND_FLAG,
                  "Whether every rank reached its end", HR_DETAIL);
    HR_ADD_COLUMN(table, "elapsed_s", runs[row]->has.elapsed_s, "Elapsed", HR_KIND_SECONDS,
                  "The time that was measured", HR_DETAIL);
    HR_ADD_COLUMN(table, "parallel_efficiency", runs[row]->has.efficiency, "Efficiency",
                  HR_KIND_EFFICIENCY, "The useful share of its threads' time", HR_DETAIL);
    hr_explain_null(table, "parallel_efficiency", HR_NO_WAITS);
    HR_ADD_COLUMN(table, "possible_speedup", runs[row]->has.speedup, "Possible speedup",
                  HR_KIND_SPEEDUP, "From acting on all its findings", HR_ESTIMATE | HR_DETAIL);
    hr_explain_null(table, "possible_speedup", HR_NO_SPEEDUP);
    HR_ADD_COLUMN(table, "ranks", runs[row]->has.ranks, "Ranks", HR_KIND_COUNT, "Its processes",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "threads", runs[row]->has.threads, "Threads", HR_KIND_COUNT,
                  "Those that enter the efficiency", HR_DETAIL);
    HR_ADD_COLUMN(table, "nodes", runs[row]->has.nodes, "Nodes", HR_KIND_COUNT,
                  "The nodes that it ran on", HR_DETAIL);
}

static void add_allocation(struct hr_section *table, struct hr_job *const *runs) {
    HR_ADD_COLUMN(table, "given_cores", runs[row]->has.given_cores, "Cores given", HR_KIND_COUNT,
                  "The physical cores of the whole Slurm job", HR_DETAIL);
    hr_explain_null(table, "given_cores", HR_NO_ALLOCATION);
    HR_ADD_COLUMN(table, "given_bytes", runs[row]->has.given_bytes, "Memory given", HR_KIND_BYTES,
                  "The memory of the whole Slurm job", HR_DETAIL);
    hr_explain_null(table, "given_bytes", "in older profiles, and where Slurm did not say.");
    HR_ADD_COLUMN(table, "needed_bytes", runs[row]->has.peak_bytes, "Memory needed", HR_KIND_BYTES,
                  "The peak of its fullest node, times its nodes", HR_DETAIL);
    hr_explain_null(table, "needed_bytes",
                    "the profile lacks the memory of some of its processes.");
    HR_ADD_COLUMN(table, "time_limit_s", runs[row]->has.time_limit_s, "Time limit", HR_KIND_SECONDS,
                  "That of the Slurm job", HR_DETAIL);
    HR_ADD_COLUMN(table, "share_of_job", isnan(runs[row]->has.given_cores) ? NAN : runs[row]->share,
                  "Share of job", HR_KIND_SHARE,
                  "Its part of what the job was given: less than all if other runs overlap it",
                  HR_DETAIL);
}

void hr_jobs_ranking(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    struct hr_job *const *runs = (struct hr_job *const *)set->jobs->pdata;
    bool is_brief = rows == HR_ONE_SCREEN;
    size_t count =
        is_brief && !document->show_all ? MIN(set->jobs->len, WORST_ROWS) : set->jobs->len;
    struct hr_section *table =
        hr_add_table(document, "jobs", "Worst runs, in core-hours",
                     "One row for each profile, by the core-hours that it lost", count);
    table->text_rows = rows;
    g_autofree const struct hr_core_hours **hours = g_new(const struct hr_core_hours *, count);
    for (size_t i = 0; i < count; i++)
        hours[i] = &runs[i]->hours;
    hr_add_program_column(table, runs);
    hr_add_hours_columns(table, hours);
    hr_flag_column(table, "lost_share", HR_DETAIL);
    HR_ADD_COLUMN(table, "user", hr_known_text(runs[row]->is.user), "User", HR_KIND_TEXT,
                  "Who ran it, as the profile says", 0);
    hr_explain_null(table, "user", HR_NO_USER);
    HR_ADD_COLUMN(table, "label", hr_adopt_text(document, hr_job_label(runs[row])), "Job",
                  HR_KIND_TEXT, "Job, task and step, as sacct writes them", 0);
    HR_ADD_COLUMN(table, "main_loss", hr_adopt_text(document, hr_describe_main_loss(runs[row])),
                  "What costs most", HR_KIND_TEXT,
                  "Idle cores or unused memory if those do, and else its first finding", 0);
    HR_ADD_COLUMN(table, "finding", runs[row]->is.finding, "First finding", HR_KIND_TEXT,
                  "The kind of the first finding in its report", HR_OPTIONAL);
    /* Outside Slurm, only the file tells runs apart. */
    hr_add_file_column(table, runs, count > 0 && *runs[0]->is.job ? HR_OPTIONAL : 0);
    HR_ADD_COLUMN(table, "cause", hr_cause_of(runs[row], hr_main_loss(runs[row])), "Cause",
                  HR_KIND_TEXT, "The kind of what costs most", HR_DETAIL);
    hr_add_lost_hours_columns(table, hours, HR_DETAIL);
    add_report_figures(table, runs);
    add_names(table, runs);
    add_allocation(table, runs);
    HR_ADD_COLUMN(table, "slower_than_usual", runs[row]->is_slow, "Slower than usual", HR_KIND_FLAG,
                  "Whether it took longer than other runs of its command explain", HR_DETAIL);
}
