#include "postproc/analysis/paths/extra_time.h"

#include "postproc/analysis/paths/times.h"
#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/rows.h"

#include <math.h>

/* Below this share of the run, more time than the others have is noise. */
static const double NOTICEABLE = 0.005;

struct sum {
    struct hr_group_key key;
    struct hr_extra_time time;
};

struct pass {
    const struct hr_run_model *run;
    const bool *chosen;
    enum hr_attribution by;
    double own_threads, other_threads;
    struct hr_groups *pairs; /* struct sum, by `routine` and `via` */
};

static struct hr_extra_time *sum_of(struct hr_groups *sums, const struct hr_routine *routine,
                                    const struct hr_routine *via) {
    struct sum *sum =
        hr_group_row(sums, (struct hr_group_key){(uintptr_t)routine, (uintptr_t)via, 0});
    sum->time.routine = routine;
    return &sum->time;
}

/* `user` is NULL if it is unknown. */
static void add_time(struct pass *pass, const struct hr_run_thread *thread,
                     const struct hr_routine *function, const struct hr_routine *user,
                     double time_s) {
    bool is_in_library = user && function->category != HR_CATEGORY_USER;
    bool goes_to_user = is_in_library && pass->by == HR_BY_USER_CODE;
    const struct hr_routine *via = goes_to_user ? function : is_in_library ? user : NULL;
    struct hr_extra_time *sum = sum_of(pass->pairs, goes_to_user ? user : function, via);
    sum->via = via;
    if (pass->chosen[thread - pass->run->threads])
        sum->own_s += time_s / pass->own_threads;
    else
        sum->others_s += time_s / fmax(pass->other_threads, 1);
}

static void add_samples(struct pass *pass) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(pass->run);
    HR_SCAN(sample, pass->run, samples) {
        const struct hr_run_thread *thread = hr_run_thread(pass->run, sample->rank, sample->thread);
        if (sample->state == HR_USEFUL && thread->counted)
            add_time(pass, thread, hr_routine_at(catalogue, sample->module, sample->offset),
                     sample->caller_module
                         ? hr_routine_at(catalogue, sample->caller_module, sample->caller_offset)
                         : NULL,
                     sample->cpu_s);
    }
}

static void add_paths(struct pass *pass, const struct hr_call_tree *tree,
                      const struct hr_run_rank *rank) {
    size_t count = 0;
    g_autofree struct hr_path_time *rows = hr_path_times_of(tree, rank, &count);
    for (const struct hr_path_time *row = rows; count-- > 0; row++) {
        if (row->state != HR_USEFUL || !hr_is_of_counted_thread(rank, row) ||
            (row->activity == HR_IS_BLOCKED && pass->by == HR_BY_FUNCTION))
            continue;
        struct hr_path_place place = hr_place_of_time(tree, row);
        /* The rows of several threads are never the main one's. */
        size_t slot = row->thread < 0 ? rank->thread_count - 1 : (size_t)row->thread;
        uint32_t node =
            pass->by == HR_BY_USER_CODE ? hr_library_entry(tree, place.node) : place.node;
        add_time(pass, &rank->threads[slot], tree->nodes[node].routine, place.user, row->time_s);
    }
}

static int more_extra_first(const void *left, const void *right) {
    double a = ((const struct hr_extra_time *)left)->extra_s;
    double b = ((const struct hr_extra_time *)right)->extra_s;
    return (a < b) - (a > b);
}

static void list_by_routine(const struct pass *pass, GArray *extras) {
    const GPtrArray *pairs = pass->pairs->rows;
    g_autoptr(hr_groups) sums = hr_groups_new(sizeof(struct sum));
    for (guint i = 0; i < pairs->len; i++) {
        const struct hr_extra_time *pair = &((struct sum *)pairs->pdata[i])->time;
        struct hr_extra_time *sum = sum_of(sums, pair->routine, NULL);
        sum->own_s += pair->own_s;
        sum->others_s += pair->others_s;
        sum->extra_s = sum->own_s - sum->others_s;
    }
    for (guint i = 0; i < pairs->len; i++) {
        const struct hr_extra_time *pair = &((struct sum *)pairs->pdata[i])->time;
        struct hr_extra_time *sum = sum_of(sums, pair->routine, NULL);
        if (pair->own_s - pair->others_s > sum->extra_s / 2)
            sum->via = pair->via;
    }
    for (guint i = 0; i < sums->rows->len; i++) {
        const struct hr_extra_time *time = &((struct sum *)sums->rows->pdata[i])->time;
        if (time->extra_s > NOTICEABLE * pass->run->elapsed_s)
            g_array_append_vals(extras, time, 1);
    }
    g_array_sort(extras, more_extra_first);
}

GArray *hr_extra_times(const struct hr_run_model *run, const bool *chosen, enum hr_attribution by) {
    g_autoptr(hr_groups) pairs = hr_groups_new(sizeof(struct sum));
    struct pass pass = {run, chosen, by, .pairs = pairs};
    for (size_t i = 0; i < run->thread_count; i++)
        *(chosen[i] ? &pass.own_threads : &pass.other_threads) += run->threads[i].counted;
    GArray *extras = g_array_new(FALSE, FALSE, sizeof(struct hr_extra_time));
    if (pass.own_threads == 0)
        return extras;
    if (run->profile.path_times.count == 0)
        add_samples(&pass);
    for (size_t i = 0; run->profile.path_times.count > 0 && i < run->rank_count; i++)
        add_paths(&pass, hr_call_tree_of(run), &run->ranks[i]);
    list_by_routine(&pass, extras);
    return extras;
}
