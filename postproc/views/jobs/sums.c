/* The tables of sums. */
#include "postproc/analysis/jobs/sums.h"
#include "postproc/analysis/jobs/hours.h"
#include "postproc/views/jobs/columns.h"
#include "postproc/views/jobs/views.h"

enum { BRIEF_ROWS = 3 };

struct heading {
    enum hr_job_grouping grouping;
    const char *key, *title, *help;
    struct hr_field name;
    const char *unnamed_because;
};

static struct hr_section *add_names(const struct heading *heading, const GPtrArray *list,
                                    size_t rows, struct hr_document *document) {
    struct hr_job_sum *const *sums = (struct hr_job_sum *const *)list->pdata;
    struct hr_section *table =
        hr_add_table(document, heading->key, heading->title, heading->help, list->len);
    table->text_rows = rows == HR_ONE_SCREEN ? BRIEF_ROWS : rows;
    table->brief = rows == HR_ONE_SCREEN;
    HR_ADD_FIELD(table, heading->name, hr_known_text(sums[row]->name));
    hr_explain_null(table, heading->name.key, heading->unnamed_because);
    return table;
}

static const struct hr_core_hours **hours_of(const GPtrArray *sums) {
    const struct hr_core_hours **hours = g_new(const struct hr_core_hours *, sums->len);
    for (guint i = 0; i < sums->len; i++)
        hours[i] = &((struct hr_job_sum *)sums->pdata[i])->hours;
    return hours;
}

static struct hr_section *add_sums(const struct hr_job_set *set, const struct heading *heading,
                                   size_t rows, struct hr_document *document) {
    g_autoptr(GPtrArray) list = hr_sum_jobs(set->jobs, heading->grouping);
    struct hr_job_sum *const *sums = (struct hr_job_sum *const *)list->pdata;
    g_autofree const struct hr_core_hours **hours = hours_of(list);
    struct hr_section *table = add_names(heading, list, rows, document);
    hr_add_hours_columns(table, hours);
    HR_ADD_COLUMN(table, "runs", sums[row]->runs, "Runs", HR_KIND_COUNT, "Its profiles", 0);
    if (heading->grouping == HR_BY_SLURM_JOB)
        HR_ADD_COLUMN(table, "user", hr_known_text(sums[row]->worst->is.user), "User", HR_KIND_TEXT,
                      "Who ran it", 0);
    HR_ADD_COLUMN(table, "main_loss",
                  hr_adopt_text(document, hr_describe_main_loss(sums[row]->worst)),
                  "In its worst run", HR_KIND_TEXT, "What costs its worst run most", HR_OPTIONAL);
    hr_add_lost_hours_columns(table, hours, HR_DETAIL);
    HR_ADD_COLUMN(table, "worst_file", sums[row]->worst->file, "Worst profile", HR_KIND_TEXT,
                  "The profile of its worst run", HR_DETAIL);
    return table;
}

static const char *example_of(const struct hr_job_sum *sum) {
    if (strcmp(sum->name, hr_cause_of(sum->worst, HR_LOST_TO_IDLE_CORES)) == 0)
        return "Cores that were given are not used";
    if (strcmp(sum->name, hr_cause_of(sum->worst, HR_LOST_TO_UNUSED_MEMORY)) == 0)
        return "Memory that was given is not used";
    return sum->worst->is.finding_title;
}

void hr_jobs_causes(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    static const struct heading causes = {
        HR_BY_CAUSE,
        "findings",
        "By kind of finding",
        "What a run loses in its program goes to its first finding",
        {"finding", "Kind", HR_KIND_TEXT, "A kind of finding, idle_cores or unused_memory", 0},
        NULL};
    g_autoptr(GPtrArray) list = hr_sum_jobs(set->jobs, causes.grouping);
    struct hr_job_sum *const *sums = (struct hr_job_sum *const *)list->pdata;
    g_autofree const struct hr_core_hours **hours = hours_of(list);
    double lost = 0;
    for (guint i = 0; i < list->len; i++)
        lost = hr_sum_known(lost, hours[i]->lost);
    struct hr_section *table = add_names(&causes, list, rows, document);
    HR_ADD_COLUMN(table, "lost_core_hours", hours[row]->lost, "Lost", HR_KIND_NUMBER,
                  "Core-hours that it costs", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "share", hours[row]->lost / lost, "Of all lost", HR_KIND_SHARE,
                  "Its part of all lost core-hours", 0);
    HR_ADD_COLUMN(table, "runs", sums[row]->runs, "Runs", HR_KIND_COUNT, "The runs that have it",
                  0);
    HR_ADD_COLUMN(table, "example", example_of(sums[row]), "For example", HR_KIND_TEXT,
                  "How it reads in the worst run that has it", HR_OPTIONAL);
    hr_add_lost_hours_columns(table, hours, HR_DETAIL | HR_OPTIONAL);
}

void hr_jobs_users(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    static const struct heading users = {HR_BY_USER,
                                         "users",
                                         "By user",
                                         "Core-hours of each user's runs",
                                         {"user", "User", HR_KIND_TEXT, "As the profiles say", 0},
                                         HR_NO_USER};
    static const struct heading accounts = {
        HR_BY_ACCOUNT,
        "accounts",
        "By account",
        "Core-hours of each account's runs",
        {"account", "Account", HR_KIND_TEXT, "The account that was charged", 0},
        HR_NO_ACCOUNT};
    add_sums(set, &users, rows, document);
    if (rows != HR_ONE_SCREEN)
        add_sums(set, &accounts, rows, document);
}

void hr_jobs_programs(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    static const struct heading programs = {
        HR_BY_PROGRAM,
        "programs",
        "By program",
        "Core-hours of each program's runs",
        {"program", "Program", HR_KIND_TEXT, "An executable, or a Python script", 0},
        NULL};
    add_sums(set, &programs, rows, document);
}

void hr_jobs_slurm_jobs(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    static const struct heading slurm_jobs = {
        HR_BY_SLURM_JOB,
        "slurm_jobs",
        "By Slurm job",
        "The steps of a job together, and all tasks of an array",
        {"job", "Job", HR_KIND_TEXT, "The id of the job, or of the array", 0},
        NULL};
    add_sums(set, &slurm_jobs, rows, document);
}

void hr_jobs_days(const struct hr_job_set *set, size_t rows, struct hr_document *document) {
    static const struct heading days = {HR_BY_DAY,
                                        "days",
                                        "By day",
                                        "A run counts for the day on which it ended",
                                        {"day", "Day", HR_KIND_TEXT, "In local time", 0},
                                        "the profile has no date."};
    hr_sort_rows(add_sums(set, &days, rows, document), "day", true);
}
