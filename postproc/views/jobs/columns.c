#include "postproc/views/jobs/columns.h"

#include "postproc/analysis/jobs/hours.h"
#include "postproc/util/dates.h"

#include <math.h>

char *hr_job_label(const struct hr_job *job) {
    const struct hr_job_texts *is = &job->is;
    bool is_task = *is->array_job && *is->array_task;
    return *is->job
               ? g_strconcat(is_task ? is->array_job : is->job, is_task ? "_" : "",
                             is_task ? is->array_task : "", *is->step ? "." : "", is->step, NULL)
               : NULL;
}

char *hr_describe_main_loss(const struct hr_job *job) {
    enum hr_job_loss loss = hr_main_loss(job);
    if (loss == HR_LOST_TO_UNUSED_MEMORY)
        return g_strdup_printf("%s of %s memory used",
                               hr_show(HR_KIND_BYTES, job->has.peak_bytes).text,
                               hr_show(HR_KIND_BYTES, job->has.given_bytes).text);
    if (loss != HR_LOST_TO_IDLE_CORES)
        return g_strdup(job->is.finding_title);
    /* Where runs share a job, each has only its part of the idle cores. */
    double idle = job->hours.parts[loss] / (job->has.elapsed_s / 3600) / job->share;
    return g_strdup_printf("%s of %s cores idle", hr_show(HR_KIND_COUNT, fmax(idle, 1)).text,
                           hr_show(HR_KIND_COUNT, job->has.given_cores).text);
}

char *hr_describe_period(const GPtrArray *jobs) {
    double first_s = NAN, last_s = NAN;
    for (guint i = 0; i < jobs->len; i++) {
        first_s = fmin(first_s, ((struct hr_job *)jobs->pdata[i])->has.end_s);
        last_s = fmax(last_s, ((struct hr_job *)jobs->pdata[i])->has.end_s);
    }
    struct hr_shown first = hr_show_day(first_s), last = hr_show_day(last_s);
    if (!*first.text || !*last.text)
        return NULL;
    return strcmp(first.text, last.text) == 0
               ? g_strconcat("on ", first.text, NULL)
               : g_strconcat("from ", first.text, " to ", last.text, NULL);
}

void hr_add_hours_columns(struct hr_section *table, const struct hr_core_hours *const *hours) {
    HR_ADD_COLUMN(table, "lost_core_hours", hours[row]->lost, "Lost", HR_KIND_NUMBER,
                  "Core-hours lost to waits, slow work, idle cores and unused memory, as far as "
                  "those are known",
                  HR_ESTIMATE);
    hr_explain_null(table, "lost_core_hours",
                    "in runs of which neither the waits nor the allocation are known.");
    HR_ADD_COLUMN(table, "core_hours", hours[row]->held, "Held", HR_KIND_NUMBER,
                  "Core-hours that other jobs could not have", 0);
    HR_ADD_COLUMN(table, "lost_share", hours[row]->lost / hours[row]->held, "Lost share",
                  HR_KIND_SHARE, "Lost over held core-hours", 0);
}

void hr_add_lost_hours_columns(struct hr_section *table, const struct hr_core_hours *const *hours,
                               unsigned flags) {
    static const struct {
        struct hr_field field;
        const char *null_because;
    } parts[HR_JOB_LOSS_COUNT] = {
        [HR_LOST_TO_WAITS] = {{"waiting_core_hours", "Waiting", HR_KIND_NUMBER,
                               "Core-hours in which threads were in MPI, waited or had no work", 0},
                              HR_NO_WAITS},
        [HR_LOST_TO_SLOW_WORK] = {{"slow_work_core_hours", "Slow work", HR_KIND_NUMBER,
                                   "Core-hours that the findings would save beyond those waits",
                                   HR_ESTIMATE},
                                  HR_NO_SPEEDUP},
        [HR_LOST_TO_IDLE_CORES] = {{"idle_core_hours", "Idle cores", HR_KIND_NUMBER,
                                    "Core-hours of cores that the job was given and did not use",
                                    0},
                                   HR_NO_ALLOCATION},
        [HR_LOST_TO_UNUSED_MEMORY] = {
            {"memory_core_hours", "Unused memory", HR_KIND_NUMBER,
             "Core-hours that unused memory kept from other jobs, beyond the job's own cores", 0},
            "in runs whose memory, given or used, is unknown."}};
    for (int part = 0; part < HR_JOB_LOSS_COUNT; part++) {
        HR_ADD_FIELD(table, hr_with_flags(parts[part].field, flags), hours[row]->parts[part]);
        if (!(flags & HR_OPTIONAL))
            hr_explain_null(table, parts[part].field.key, parts[part].null_because);
    }
}

void hr_add_program_column(struct hr_section *table, struct hr_job *const *runs) {
    HR_ADD_COLUMN(table, "program", hr_known_text(runs[row]->is.program), "Program", HR_KIND_TEXT,
                  "Its executable, or its Python script", 0);
}

void hr_add_run_columns(struct hr_section *table, struct hr_job *const *runs, unsigned user_flags) {
    HR_ADD_COLUMN(table, "ended", hr_known_text(hr_show_minute(runs[row]->has.end_s).text), "Ended",
                  HR_KIND_TEXT, "In local time", 0);
    HR_ADD_COLUMN(table, "label", hr_adopt_text(table->document, hr_job_label(runs[row])), "Job",
                  HR_KIND_TEXT, "Job, task and step, as sacct writes them", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "user", hr_known_text(runs[row]->is.user), "User", HR_KIND_TEXT,
                  "Who ran it, as the profile says", user_flags);
}

void hr_add_file_column(struct hr_section *table, struct hr_job *const *runs, unsigned flags) {
    HR_ADD_COLUMN(table, "file", runs[row]->file, "Profile", HR_KIND_TEXT, "For `headroom report`",
                  flags);
}
