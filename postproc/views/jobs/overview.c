/* The totals, what was left out, and the one screen. */
#include "postproc/analysis/jobs/sums.h"
#include "postproc/util/command_line.h"
#include "postproc/util/dates.h"
#include "postproc/views/jobs/columns.h"
#include "postproc/views/jobs/views.h"

#include <math.h>

static void append_names(GString *title, const char *words, char **names) {
    g_autofree char *list = names ? g_strjoinv(", ", names) : NULL;
    if (list)
        g_string_append_printf(title, " %s %s", words, list);
}

char *hr_jobs_title(const struct hr_job_selection *selection) {
    GString *title = g_string_new("Jobs");
    append_names(title, "of", selection->users);
    append_names(title, "on account", selection->accounts);
    append_names(title, "that ran", selection->programs);
    if (!isnan(selection->since_s))
        g_string_append_printf(title, " since %s",
                               hr_show_minute(fmax(selection->since_s, 1)).text);
    if (!isnan(selection->until_s))
        g_string_append_printf(title, " before %s",
                               hr_show_minute(fmax(selection->until_s, 1)).text);
    return g_string_free(title, FALSE);
}

struct totals {
    struct hr_core_hours hours;
    size_t incomplete, unallocated, unjudged;
};

static struct totals totals_of(const struct hr_job_set *set) {
    g_autoptr(GPtrArray) sums = hr_sum_jobs(set->jobs, HR_BY_NOTHING);
    struct totals totals = {0};
    if (sums->len)
        totals.hours = ((struct hr_job_sum *)sums->pdata[0])->hours;
    for (guint i = 0; i < set->jobs->len; i++) {
        const struct hr_job *job = set->jobs->pdata[i];
        totals.incomplete += !job->has.complete;
        totals.unallocated += isnan(job->has.given_cores) != 0;
        totals.unjudged += isnan(job->has.saving) || isnan(job->has.waiting_share);
    }
    return totals;
}

static void tell_totals(const struct hr_job_set *set, struct hr_core_hours hours,
                        struct hr_section *prose) {
    g_autofree char *period = hr_describe_period(set->jobs);
    g_autoptr(GString) line = g_string_new("");
    if (set->jobs->len == 0 && set->unselected == 0)
        g_string_assign(line, "No profile could be ranked");
    else if (set->jobs->len == 0)
        g_string_printf(line, "No run is selected, of %s",
                        hr_show_count(set->unselected, "run").text);
    else
        g_string_printf(line, "%s%s%s held %s core-hours",
                        hr_show_count(set->jobs->len, "run").text, period ? " " : "",
                        period ? period : "", hr_show(HR_KIND_NUMBER, hours.held).text);
    if (hours.held > 0 && !isnan(hours.lost))
        g_string_append_printf(line, " and lost ~%s (%s)", hr_show(HR_KIND_NUMBER, hours.lost).text,
                               hr_show(HR_KIND_SHARE, hours.lost / hours.held).text);
    hr_add_note(prose, "%s.", line->str);
}

/* Its steps or tasks may each be too small for the list of runs, or fill all of it. */
static void tell_of_worst_slurm_job(const struct hr_job_set *set, struct hr_section *prose) {
    g_autoptr(GPtrArray) sums = hr_sum_jobs(set->jobs, HR_BY_SLURM_JOB);
    const struct hr_job_sum *worst = sums->len ? sums->pdata[0] : NULL;
    if (worst && worst->runs > 1 && worst->hours.lost > 0)
        hr_add_note(prose, "Worst as a whole: job %.20s lost ~%s in %s (--view slurm).",
                    worst->name, hr_show(HR_KIND_NUMBER, worst->hours.lost).text,
                    hr_show_count(worst->runs, "run").text);
}

static void append_count(GString *list, size_t count, const char *words) {
    if (count > 0)
        g_string_append_printf(list, "%s%s %s", list->len ? ", " : "",
                               hr_show(HR_KIND_COUNT, (double)count).text, words);
}

static void tell_gaps(const struct hr_job_set *set, const struct totals *totals,
                      struct hr_section *prose) {
    g_autoptr(GString) list = g_string_new("");
    append_count(list, totals->unallocated, "with no allocation on record");
    append_count(list, totals->unjudged, "unfinished or partly judged");
    if (list->len)
        hr_add_note(prose, "Runs that may lose more: %s.", list->str);
    if (set->unselectable)
        hr_add_note(prose, "Not selected, for want of a date, user or account on record: %s.",
                    hr_show_count(set->unselectable, "run").text);
}

static void tell_omissions(const struct hr_job_set *set, struct hr_section *prose) {
    static const char *const words[HR_OMISSION_COUNT] = {"damaged", "unreadable", "still running",
                                                         "copied", "other"};
    size_t counts[HR_OMISSION_COUNT] = {0};
    for (guint i = 0; i < set->omitted->len; i++)
        counts[g_array_index(set->omitted, struct hr_omitted, i).kind]++;
    g_autoptr(GString) list = g_string_new("");
    for (int kind = 0; kind < HR_OMISSION_COUNT; kind++)
        append_count(list, counts[kind], words[kind]);
    if (list->len)
        hr_add_note(prose, "Files left out: %s (--view skipped).", list->str);
}

void hr_jobs_overview(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    (void)rows;
    struct totals totals = totals_of(set);
    const struct hr_core_hours *hours = &totals.hours;
    struct hr_section *record =
        hr_add_record(document, "totals", "All runs", "The core-hours that were held and lost");
    HR_ADD_COLUMN(record, "runs", set->jobs->len, "Runs", HR_KIND_COUNT,
                  "The profiles that are ranked", 0);
    hr_add_hours_columns(record, &hours);
    hr_add_lost_hours_columns(record, &hours, 0);
    HR_ADD_COLUMN(record, "incomplete_runs", totals.incomplete, "Incomplete runs", HR_KIND_COUNT,
                  "Those that were killed, or lack ranks", 0);
    HR_ADD_COLUMN(record, "unselected_runs", set->unselected, "Not selected", HR_KIND_COUNT,
                  "The runs of other dates, users, accounts or programs", HR_DETAIL);
    HR_ADD_COLUMN(record, "files_read", set->files_read, "Files read", HR_KIND_COUNT,
                  "Those that were new or had changed", HR_DETAIL);
    HR_ADD_COLUMN(record, "files_indexed", set->files_indexed, "Files in the index", HR_KIND_COUNT,
                  "Those that did not have to be read", HR_DETAIL);
    tell_totals(set, totals.hours, record);
    tell_gaps(set, &totals, record);
}

void hr_jobs_skipped(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    const struct hr_omitted *files = (void *)set->omitted->data;
    struct hr_section *table = hr_add_table(document, "skipped", "Left out",
                                            "Files that are not ranked", set->omitted->len);
    /* Cards cut no name, but only a table can be folded and filtered. */
    table->shape = table->row_count <= rows ? HR_CARDS : HR_TABLE;
    table->text_rows = rows;
    HR_ADD_COLUMN(table, "file", files[row].file, "File", HR_KIND_TEXT, "A file that was left out",
                  0);
    HR_ADD_COLUMN(table, "reason", files[row].reason, "Reason", HR_KIND_TEXT, "Why", 0);
    HR_ADD_COLUMN(table, "kind", hr_omission_names[files[row].kind], "Kind", HR_KIND_TEXT,
                  "damaged, unreadable, running, copy or other", HR_DETAIL);
}

static struct hr_section *add_prose(struct hr_document *document, const char *key,
                                    const char *title) {
    struct hr_section *prose = hr_add_record(document, key, title, "");
    prose->text_only = true;
    return prose;
}

static bool has_several_users(const GPtrArray *jobs) {
    for (guint i = 1; i < jobs->len; i++)
        if (((struct hr_job *)jobs->pdata[i])->is.user !=
            ((struct hr_job *)jobs->pdata[0])->is.user)
            return true;
    return false;
}

void hr_jobs_summary(const struct hr_job_set *set, struct hr_document *document) {
    enum { LISTED_FILES = 3, SHORT_RANKING = 5 };
    struct totals totals = totals_of(set);
    struct hr_section *heading = add_prose(document, "heading", document->title);
    tell_totals(set, totals.hours, heading);
    tell_of_worst_slurm_job(set, heading);
    hr_tell_of_outliers(set, heading);
    hr_jobs_ranking(set, HR_ONE_SCREEN, document);
    if (set->selection.programs) {
        hr_jobs_history(set, HR_ONE_SCREEN, document);
    } else {
        hr_jobs_causes(set, HR_ONE_SCREEN, document);
        (has_several_users(set->jobs) ? hr_jobs_users : hr_jobs_programs)(set, HR_ONE_SCREEN,
                                                                          document);
    }
    if (set->omitted->len <= LISTED_FILES ? set->jobs->len <= SHORT_RANKING : set->jobs->len == 0)
        hr_jobs_skipped(set, LISTED_FILES, document);
    struct hr_section *footer = add_prose(document, "footer", NULL);
    tell_gaps(set, &totals, footer);
    tell_omissions(set, footer);
    if (set->jobs->len == 0)
        return;
    g_autofree char *worst = hr_quote_command((char *[]){
        "headroom", "report", (char *)((struct hr_job *)set->jobs->pdata[0])->file, NULL});
    hr_add_note(footer, "For the worst: %s", worst);
    hr_add_note(footer, "~ marks an estimate. More: --view jobs, users, programs, history, … (see "
                        "--help)");
}
