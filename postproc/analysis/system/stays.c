#include "postproc/analysis/system/stays.h"

#include "postproc/analysis/paths/times.h"
#include "postproc/analysis/run/place.h"
#include "runtime/format/sampled.h"

#include <math.h>

/* How one thread's sampled time in one activity becomes its part of the split. */
struct scale {
    double sampled_s, samples;
    double own;    /* The factor for its own rows. */
    double shared; /* What it gets of each second in its rank's rows for several threads. */
};

struct hr_fit {
    struct scale of[HR_ACTIVITY_COUNT];
    double waits_s[HR_STATE_COUNT]; /* Sampled while it was blocked in another state. */
};

const char *hr_why_no_looks(const struct hr_run_model *run) {
    if (!run->timed)
        return hr_run_unknown_because(run);
    if (!run->lacks_looks)
        return NULL;
    if (hr_run_note(run, "blocked"))
        return hr_run_note(run, "blocked");
    return run->info->sample_period_s > 0
               ? "an earlier Headroom measured this run, and did not look where threads were "
                 "blocked. Run the program again."
               : "sampling was off. Unset HEADROOM_SAMPLE_RATE.";
}

static double part_s(const struct hr_run_model *run, const struct hr_run_thread *thread, int part) {
    return fmax(hr_split_of(run, thread).part_s[part], 0);
}

/* Rows for several threads go to those whose own rows fall short. */
static void fit_activity(const struct hr_run_model *run, const struct hr_run_rank *rank,
                         enum hr_activity activity, struct scale several, struct hr_fit *fits,
                         struct hr_stays *stays) {
    size_t first = (size_t)(rank->threads - run->threads);
    double all_lack_s = 0;
    for (size_t slot = 1; slot < rank->thread_count; slot++) {
        struct scale *scale = &fits[slot].of[activity];
        scale->shared = fmax(part_s(run, &rank->threads[slot], activity) - scale->sampled_s, 0);
        all_lack_s += scale->shared;
    }
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        struct scale *scale = &fits[slot].of[activity];
        double share = all_lack_s > 0 ? scale->shared / all_lack_s : 0;
        double sampled_s = scale->sampled_s + share * several.sampled_s;
        double wanted_s = part_s(run, &rank->threads[slot], activity);
        scale->own = sampled_s > 0 ? wanted_s / sampled_s : 0;
        if (activity == HR_IS_BLOCKED) {
            scale->own = fmin(scale->own, hr_most_scale(scale->samples + share * several.samples));
            stays->unseen_s[first + slot] = fmax(wanted_s - scale->own * sampled_s, 0);
        }
        scale->shared = share * scale->own;
    }
}

/* What a second of a row for several threads comes to on the counted ones. */
struct hr_pooled {
    double part[HR_ACTIVITY_COUNT], core_wait[HR_ACTIVITY_COUNT];
};

/* A thread waits for a core wherever it runs, in proportion. */
static double core_wait_per_s(const struct hr_run_model *run, const struct hr_run_thread *thread,
                              int activity) {
    double cpu_s = 0;
    for (int part = 0; activity != HR_IS_BLOCKED && part < HR_IS_BLOCKED; part++)
        cpu_s += part_s(run, thread, part);
    return cpu_s > 0 ? part_s(run, thread, HR_WAITS_FOR_CORE) / cpu_s : 0;
}

static struct hr_pooled fit_rank(const struct hr_run_model *run, const struct hr_run_rank *rank,
                                 const struct hr_path_time *rows, size_t count,
                                 struct hr_stays *stays) {
    struct hr_fit several = {0};
    g_autofree struct hr_fit *fits = g_new0(struct hr_fit, rank->thread_count);
    for (size_t i = 0; i < count; i++) {
        struct hr_fit *fit = rows[i].thread < 0 ? &several : &fits[rows[i].thread];
        if (rows[i].state == HR_USEFUL) {
            fit->of[rows[i].activity].sampled_s += rows[i].time_s;
            fit->of[rows[i].activity].samples += (double)rows[i].samples;
        } else if (rows[i].activity == HR_IS_BLOCKED) {
            fit->waits_s[rows[i].state] += rows[i].time_s;
        }
    }
    struct hr_pooled pooled = {0};
    for (int activity = 0; activity < HR_ACTIVITY_COUNT; activity++) {
        fit_activity(run, rank, activity, several.of[activity], fits, stays);
        for (size_t slot = 1; several.of[activity].sampled_s > 0 && slot < rank->thread_count;
             slot++) {
            const struct hr_run_thread *thread = &rank->threads[slot];
            double shared = thread->counted ? fits[slot].of[activity].shared : 0;
            pooled.part[activity] += shared;
            pooled.core_wait[activity] += shared * core_wait_per_s(run, thread, activity);
        }
    }
    if (count > 0)
        hr_packed_add(stays->fits, (size_t)(rank - run->ranks), fits, rank->thread_count);
    return pooled;
}

/* Time in other states than the useful one may not exceed what the thread has of them. */
static double scale_of_wait(const struct hr_run_thread *thread, const struct hr_fit *fit,
                            enum hr_state state) {
    if (state == HR_MPI && hr_row_of(thread).polling_s > 0)
        return fmin(hr_row_of(thread).polling_s, thread->state_s[HR_MPI]) / fit->waits_s[state];
    return fmin((thread->state_s[state] + thread->state_s[HR_MPI_IDLE]) / fit->waits_s[state], 1);
}

/* By slot, for a rank with rows. They last until the next call. */
static const struct hr_fit *fits_of(const struct hr_run_model *run, const struct hr_stays *stays,
                                    const struct hr_run_rank *rank) {
    return hr_packed_peek(stays->fits, (size_t)(rank - run->ranks));
}

static struct hr_stay scaled(const struct hr_run_model *run, const struct hr_run_rank *rank,
                             const struct hr_path_time *row, const struct hr_stays *stays,
                             const struct hr_pooled *pooled) {
    struct hr_stay stay = {*row, rank, .counted = true, .time_s = row->time_s};
    if (row->thread < 0) {
        stay.time_s *= row->state == HR_USEFUL ? pooled->part[row->activity] : 1;
        return stay;
    }
    stay.thread = &rank->threads[row->thread];
    stay.counted = stay.thread->counted;
    const struct hr_fit *fit = fits_of(run, stays, rank) + row->thread;
    stay.time_s *= row->state == HR_USEFUL ? fit->of[row->activity].own
                                           : scale_of_wait(stay.thread, fit, row->state);
    return stay;
}

static void add_to_path(const struct hr_call_tree *tree, const struct hr_stay *stay,
                        const struct hr_pooled *pooled, struct hr_stays *stays) {
    const struct hr_path_time *row = &stay->row;
    double *parts_s = stays->node_parts[hr_place_of_time(tree, row).node].part_s;
    parts_s[row->activity] += stay->time_s;
    parts_s[HR_WAITS_FOR_CORE] +=
        stay->thread ? stay->time_s * core_wait_per_s(tree->run, stay->thread, row->activity)
                     : row->time_s * pooled->core_wait[row->activity];
}

static void add_rank(const struct hr_call_tree *tree, const struct hr_run_rank *rank,
                     GHashTable *calls, struct hr_stays *stays) {
    const struct hr_run_model *run = tree->run;
    size_t count = 0;
    g_autofree struct hr_path_time *rows = hr_path_times_of(tree, rank, &count);
    struct hr_pooled pooled = stays->pools[rank - run->ranks] =
        fit_rank(run, rank, rows, count, stays);
    for (size_t i = 0; i < count; i++) {
        const struct hr_path_time *row = &rows[i];
        if (!(row->time_s > 0) || (row->state != HR_USEFUL && row->activity != HR_IS_BLOCKED))
            continue;
        struct hr_stay stay = scaled(run, rank, row, stays, &pooled);
        if (stay.counted && row->state == HR_USEFUL)
            add_to_path(tree, &stay, &pooled, stays);
        if (row->activity == HR_COMPUTES || row->activity == HR_FAULTS || !(stay.time_s > 0))
            continue;
        stay.call = g_hash_table_lookup(calls, GINT_TO_POINTER(row->system_call));
        if ((stay.file = hr_file_of_rank(run, rank, row->file)))
            stay.name = hr_file_names_of(run)->of_row[stay.file - run->profile.files.rows];
        hr_packed_add(stays->all, (size_t)(rank - run->ranks), &stay, 1);
    }
}

static void *find_stays(const struct hr_run_model *run) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    struct hr_stays *stays = g_new(struct hr_stays, 1);
    *stays = (struct hr_stays){
        hr_packed_new(sizeof(struct hr_stay)), g_new0(struct hr_split, tree->node_count),
        g_new0(double, run->thread_count), g_new0(struct hr_pooled, run->rank_count),
        hr_packed_new(sizeof(struct hr_fit))};
    g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
    HR_EACH(call, &run->profile, system_calls)
        if (call->number >= 0)
            g_hash_table_insert(calls, GINT_TO_POINTER(call->number), call);
    for (size_t i = 0; run->timed && i < run->rank_count; i++)
        add_rank(tree, &run->ranks[i], calls, stays);
    return stays;
}

static void free_stays(void *pointer) {
    struct hr_stays *stays = pointer;
    hr_packed_unref(stays->all);
    g_free(stays->node_parts);
    g_free(stays->unseen_s);
    g_free(stays->pools);
    hr_packed_unref(stays->fits);
    g_free(stays);
}

const struct hr_stays *hr_stays_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "stays", find_stays, free_stays);
}

struct hr_stay hr_stay_of_row(const struct hr_run_model *run, const struct hr_run_rank *rank,
                              const struct hr_path_time *row) {
    const struct hr_stays *stays = hr_stays_of(run);
    return scaled(run, rank, row, stays, &stays->pools[rank - run->ranks]);
}

void hr_add_to_threads(const struct hr_run_model *run, const struct hr_stay *stay, double seconds,
                       double *thread_s) {
    if (stay->thread) {
        thread_s[stay->thread - run->threads] += seconds;
        return;
    }
    const struct hr_fit *fits = fits_of(run, hr_stays_of(run), stay->rank);
    double sampled_s = stay->time_s > 0 ? stay->row.time_s * seconds / stay->time_s : 0;
    size_t first = (size_t)(stay->rank->threads - run->threads);
    for (size_t i = first + 1; i < first + stay->rank->thread_count; i++)
        if (run->threads[i].counted)
            thread_s[i] += sampled_s * fits[i - first].of[stay->row.activity].shared;
}

struct hr_path_place hr_place_of_stay(const struct hr_run_model *run, const struct hr_stay *stay) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    struct hr_path_place end = hr_place_of_time(tree, &stay->row), place = end;
    int32_t context = stay->row.context;
    while (place.user && hr_is_system_header(place.file) &&
           (context = hr_parent_of_context(tree, stay->rank, context)) >= 0)
        place = hr_place_of_context(tree, stay->row.rank, context);
    if (!place.user)
        return end;
    place.node = end.node;
    if (!place.location)
        return place;
    struct hr_location site = hr_outside_headers(&run->profile, place.location);
    if (site.inlined_call != place.location->inlined_call) {
        place.user = hr_routine_of(hr_catalogue_of(run), site.module, &site);
        place.file = site.file;
        place.line = site.line;
    }
    return place;
}
