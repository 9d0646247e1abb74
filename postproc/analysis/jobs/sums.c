#include "postproc/analysis/jobs/sums.h"

#include "postproc/analysis/jobs/hours.h"
#include "postproc/util/dates.h"

#include <math.h>

struct sums {
    GPtrArray *rows;
    GHashTable *by_key;
};

static void free_sum(void *sum) {
    g_free(((struct hr_job_sum *)sum)->name);
    g_free(sum);
}

static struct hr_job_sum *sum_for(struct sums *sums, const char *key, const char *name,
                                  const struct hr_job *job) {
    struct hr_job_sum *sum = g_hash_table_lookup(sums->by_key, key);
    if (!sum) {
        sum = g_new(struct hr_job_sum, 1);
        *sum = (struct hr_job_sum){
            .name = g_strdup(name), .hours = {0, NAN, {NAN, NAN, NAN, NAN}}, .worst = job};
        g_hash_table_insert(sums->by_key, g_strdup(key), sum);
        g_ptr_array_add(sums->rows, sum);
    }
    return sum;
}

static void add_whole(struct sums *sums, const char *key, const char *name,
                      const struct hr_job *job) {
    struct hr_job_sum *sum = sum_for(sums, key, name, job);
    sum->runs++;
    sum->hours.held += job->hours.held;
    sum->hours.lost = hr_sum_known(sum->hours.lost, job->hours.lost);
    for (int part = 0; part < HR_JOB_LOSS_COUNT; part++)
        sum->hours.parts[part] = hr_sum_known(sum->hours.parts[part], job->hours.parts[part]);
}

static void add_by_cause(struct sums *sums, const struct hr_job *job) {
    for (enum hr_job_loss part = 0; part < HR_JOB_LOSS_COUNT; part++) {
        double lost = job->hours.parts[part];
        if (part != HR_LOST_TO_WAITS && !(lost > 0))
            continue;
        const char *cause = hr_cause_of(job, part);
        struct hr_job_sum *sum = sum_for(sums, cause, cause, job);
        sum->runs += part != HR_LOST_TO_SLOW_WORK; /* That has the same cause as the waits. */
        sum->hours.lost = hr_sum_known(sum->hours.lost, lost);
        sum->hours.parts[part] = hr_sum_known(sum->hours.parts[part], lost);
    }
}

/* Two clusters use the same numbers. */
static void add_by_slurm_job(struct sums *sums, const struct hr_job *job) {
    const char *name = *job->is.array_job ? job->is.array_job : job->is.job;
    g_autofree char *key = g_strjoin("\n", job->is.cluster, job->is.user, name, NULL);
    if (*name)
        add_whole(sums, key, name, job);
}

int hr_compare_hours(const struct hr_core_hours *a, const struct hr_core_hours *b) {
    double first = fmax(a->lost, -1), second = fmax(b->lost, -1);
    return first != second ? (first < second) - (first > second)
                           : (a->held < b->held) - (a->held > b->held);
}

static int most_lost_first(const void *left, const void *right) {
    const struct hr_job_sum *a = *(void *const *)left, *b = *(void *const *)right;
    return hr_compare_hours(&a->hours, &b->hours);
}

GPtrArray *hr_sum_jobs(const GPtrArray *jobs, enum hr_job_grouping grouping) {
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct sums sums = {g_ptr_array_new_with_free_func(free_sum), by_key};
    for (guint i = 0; i < jobs->len; i++) {
        const struct hr_job *job = jobs->pdata[i];
        struct hr_shown day = hr_show_day(grouping == HR_BY_DAY ? job->has.end_s : NAN);
        const char *names[] = {[HR_BY_NOTHING] = "",
                               [HR_BY_USER] = job->is.user,
                               [HR_BY_ACCOUNT] = job->is.account,
                               [HR_BY_PROGRAM] = job->is.program,
                               [HR_BY_DAY] = day.text};
        if (grouping == HR_BY_CAUSE)
            add_by_cause(&sums, job);
        else if (grouping == HR_BY_SLURM_JOB)
            add_by_slurm_job(&sums, job);
        else
            add_whole(&sums, names[grouping], names[grouping], job);
    }
    g_ptr_array_sort(sums.rows, most_lost_first);
    return sums.rows;
}
