#include "postproc/analysis/jobs/job_set.h"

#include "postproc/analysis/jobs/hours.h"
#include "postproc/analysis/jobs/slow_runs.h"
#include "postproc/analysis/jobs/sums.h"

const char *const hr_omission_names[] = {"damaged", "unreadable", "running", "copy", "other"};

struct hr_job_set *hr_job_set_new(struct hr_job_selection selection) {
    struct hr_job_set *set = g_new(struct hr_job_set, 1);
    *set = (struct hr_job_set){.selection = selection,
                               .jobs = g_ptr_array_new_with_free_func(g_free),
                               .omitted = g_array_new(FALSE, FALSE, sizeof(struct hr_omitted)),
                               .texts = g_string_chunk_new(1 << 16)};
    return set;
}

void hr_job_set_free(struct hr_job_set *set) {
    g_ptr_array_unref(set->jobs);
    g_array_unref(set->omitted);
    g_string_chunk_free(set->texts);
    g_free(set);
}

void hr_add_job(struct hr_job_set *set, struct hr_job *job, const char *file) {
    hr_job_keep_texts(job, set->texts);
    job->file = g_string_chunk_insert(set->texts, file);
    job->is_selected = hr_selects(&set->selection, job);
    g_ptr_array_add(set->jobs, job);
}

void hr_omit(struct hr_job_set *set, const char *file, enum hr_omission kind, const char *reason) {
    struct hr_omitted omitted = {g_string_chunk_insert(set->texts, file),
                                 g_string_chunk_insert_const(set->texts, reason), kind};
    g_array_append_val(set->omitted, omitted);
}

static uint64_t run_id(const struct hr_job *job) { return job->has.run_id; }
static uint64_t allocation_id(const struct hr_job *job) { return job->has.allocation_id; }
static uint64_t like_id(const struct hr_job *job) { return job->has.like_id; }

struct grouping {
    uint64_t (*id_of)(const struct hr_job *job); /* A job whose id is 0 is in a group of its own. */
};

static int by_id_and_time(const void *left, const void *right, void *context) {
    const struct grouping *grouping = context;
    uint64_t a = grouping->id_of(*(void *const *)left), b = grouping->id_of(*(void *const *)right);
    return a != b ? (a > b) - (a < b) : hr_compare_job_times(left, right);
}

/* Goes through the groups: `first` starts as 0, and the jobs are sorted then. Gives the size of the
 * group at `first`, or 0 after the last. */
static size_t group_at(GPtrArray *jobs, struct grouping grouping, size_t first) {
    if (first == 0)
        g_ptr_array_sort_with_data(jobs, by_id_and_time, &grouping);
    if (first == jobs->len)
        return 0;
    uint64_t id = grouping.id_of(jobs->pdata[first]);
    size_t end = first + 1;
    while (id && end < jobs->len && grouping.id_of(jobs->pdata[end]) == id)
        end++;
    return end - first;
}

static struct hr_job **jobs_from(const struct hr_job_set *set, size_t first) {
    return (struct hr_job **)set->jobs->pdata + first;
}

/* Closes the gaps that freed jobs have left. */
static void compact(GPtrArray *jobs) {
    guint kept = 0;
    for (guint i = 0; i < jobs->len; i++) {
        void *job = g_steal_pointer(&jobs->pdata[i]);
        if (job)
            jobs->pdata[kept++] = job;
    }
    g_ptr_array_set_size(jobs, (int)kept);
}

/* A copy may have been made from the spool while the run went on, so the longest one stays. */
static void keep_one(struct hr_job_set *set, struct hr_job **copies, size_t count) {
    const struct hr_job *best = copies[0];
    for (size_t i = 1; i < count; i++)
        if (copies[i]->has.complete != best->has.complete
                ? copies[i]->has.complete
                : copies[i]->has.elapsed_s > best->has.elapsed_s)
            best = copies[i];
    for (size_t i = 0; i < count; i++) {
        if (copies[i] == best)
            continue;
        g_autofree char *reason = g_strdup_printf("It is the same run as %s", best->file);
        if (copies[i]->is_selected)
            hr_omit(set, copies[i]->file, HR_SAME_RUN, reason);
        g_clear_pointer(&copies[i], g_free);
    }
}

static int worst_first(const void *left, const void *right) {
    const struct hr_job *a = *(void *const *)left, *b = *(void *const *)right;
    int order = hr_compare_hours(&a->hours, &b->hours);
    return order ? order : strcmp(a->file, b->file);
}

static int by_kind_and_name(const void *left, const void *right) {
    const struct hr_omitted *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->file, b->file);
}

void hr_rank_jobs(struct hr_job_set *set) {
    GPtrArray *jobs = set->jobs;
    for (size_t at = 0, size; (size = group_at(jobs, (struct grouping){run_id}, at)); at += size)
        keep_one(set, jobs_from(set, at), size);
    compact(jobs);
    for (size_t at = 0, size; (size = group_at(jobs, (struct grouping){allocation_id}, at));
         at += size)
        hr_count_hours(jobs_from(set, at), size);
    for (size_t at = 0, size; (size = group_at(jobs, (struct grouping){like_id}, at)); at += size)
        hr_find_slow_runs(jobs_from(set, at), size);
    for (guint i = 0; i < jobs->len; i++)
        if (!((struct hr_job *)jobs->pdata[i])->is_selected)
            g_clear_pointer(&jobs->pdata[i], g_free);
    compact(jobs);
    g_ptr_array_sort(jobs, worst_first);
    g_array_sort(set->omitted, by_kind_and_name);
}
