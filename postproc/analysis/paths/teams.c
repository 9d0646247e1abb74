#include "postproc/analysis/paths/teams.h"

#include "postproc/analysis/paths/order.h"
#include "postproc/analysis/paths/times.h"

enum { SEVERAL_THREADS = -1 };
/* In a region that is at least this even, threads may be taking their work from a queue. */
static const double EVEN = 0.9;

/* Useful time, or the transfers of an MPI call. */
struct item {
    uint32_t stretch, region, node;
    int32_t thread;
    double time_s;
};

struct item_span {
    const struct item *begin, *end;
};

struct rank_work {
    GArray *items; /* Sorted by stretch, region and thread. */
    /* What even the busiest thread of each region waits, and that over all the regions' lengths. */
    double turns_s, turn_share;
};

/* The threads of a rank in one region of one stretch, or outside all regions. */
struct crew {
    size_t size;
    double length_s, work_s, main_work_s;
    bool is_shared;            /* Not all its work is the main thread's. */
    struct hr_member *workers; /* All counted threads but the main one, by rising slack. */
    struct item_span *items_of_thread, items_of_several;
};

struct crew_saving {
    struct hr_joint_saving workers;
    double main_s, several_s;
};

struct rank_saving {
    double fixed_s;  /* If each thread keeps its share of the work. */
    double queued_s; /* If the rest is shared out again where that may be so. */
    double shared_s; /* The part of the first that is in shared work. */
    double all_s;    /* Summed over threads, as if they took turns. */
};

struct hr_team_work {
    struct rank_work *ranks;
    struct crew crew;
    struct hr_by_subject on_thread, in_crew, on_rank;
};

static double own_wait_s(const struct hr_run_thread *thread) {
    return fmax(thread->state_s[HR_MPI] - fmax(thread->transfer_s, 0) - thread->mpi_io_s, 0);
}

double hr_rank_wait_s(const struct hr_run_rank *rank) {
    return rank->thread_count ? own_wait_s(rank->threads) + rank->threads->state_s[HR_MPI_IDLE] : 0;
}

static double transfer_share(const struct hr_run_model *run, const struct hr_mpi_site *site) {
    const struct hr_mpi_function *function = hr_run_mpi_function(run, site->function);
    if (function && strcmp(function->kind, "io") == 0)
        return 1;
    return site->transfer_s > 0 ? fmin(site->transfer_s / site->time_s, 1) : 0;
}

static double ratio(double part, double whole) { return part > 0 && whole > 0 ? part / whole : 0; }

static void list_mpi_calls(const struct hr_teams *teams, size_t index, const uint8_t *stretches,
                           GArray *items) {
    const struct hr_run_model *run = teams->tree->run;
    const struct hr_run_rank *rank = &run->ranks[index];
    g_autoptr(GArray) calls = hr_mpi_path_times(teams->tree, rank);
    for (guint i = 0; i < calls->len; i++) {
        const struct hr_mpi_path_time *call = &g_array_index(calls, struct hr_mpi_path_time, i);
        int32_t slot = call->site->thread;
        const struct hr_run_thread *measured = &rank->threads[slot];
        const struct hr_run_thread *timed = &teams->timed->ranks[index].threads[slot];
        double transfer_s = call->time_s * transfer_share(run, call->site);
        struct item item = {call->context < 0 ? 0 : stretches[call->context], HR_CALL_ROOT,
                            call->node, slot,
                            transfer_s * ratio(fmax(timed->transfer_s, 0) + timed->mpi_io_s,
                                               fmax(measured->transfer_s, 0) + measured->mpi_io_s)};
        if (item.time_s > 0 && measured->counted)
            g_array_append_val(items, item);
        if (slot == 0)
            teams->times[index * teams->stretch_count + item.stretch].wait_s +=
                (call->time_s - transfer_s) * ratio(own_wait_s(timed), own_wait_s(measured));
    }
}

static int compare_items(const void *left, const void *right) {
    const struct item *a = left, *b = right;
    if (a->stretch != b->stretch)
        return a->stretch < b->stretch ? -1 : 1;
    if (a->region != b->region)
        return a->region < b->region ? -1 : 1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

static GArray *list_items(const struct hr_teams *teams, size_t index, const uint8_t *stretches) {
    const struct hr_call_tree *tree = teams->tree;
    const struct hr_run_rank *rank = &tree->run->ranks[index];
    size_t count = 0;
    const struct hr_context *contexts = hr_contexts_of(tree, rank, &count);
    stretches = contexts ? stretches + (contexts - tree->run->profile.contexts.rows) : stretches;
    const struct hr_path_time *rows = hr_path_times_of(tree, rank, &count);
    GArray *items = g_array_sized_new(false, false, sizeof(struct item), (guint)count + 1);
    for (const struct hr_path_time *row = rows; count-- > 0; row++) {
        if (row->state != HR_USEFUL || !(row->time_s > 0) || !hr_is_of_counted_thread(rank, row))
            continue;
        struct hr_path_place place = hr_place_of_time(tree, row);
        struct item item = {stretches[row->context], place.region, place.node, row->thread,
                            row->time_s};
        g_array_append_val(items, item);
    }
    list_mpi_calls(teams, index, stretches, items);
    g_array_sort(items, compare_items);
    return items;
}

static double sum_of(struct item_span span) {
    double sum_s = 0;
    for (; span.begin != span.end; span.begin++)
        sum_s += span.begin->time_s;
    return sum_s;
}

static void sort_by_thread(struct crew *crew, const struct hr_run_rank *rank,
                           struct item_span *rest) {
    memset(crew->items_of_thread, 0, rank->thread_count * sizeof *crew->items_of_thread);
    crew->items_of_several = (struct item_span){0};
    for (const struct item *first = rest->begin;
         rest->begin != rest->end && rest->begin->stretch == first->stretch &&
         rest->begin->region == first->region;
         rest->begin++) {
        int32_t thread = rest->begin->thread;
        struct item_span *own =
            thread == SEVERAL_THREADS ? &crew->items_of_several : &crew->items_of_thread[thread];
        *own = (struct item_span){own->begin ? own->begin : rest->begin, rest->begin + 1};
    }
}

/* Takes the next crew's items from the front of `rest`. */
static const struct crew *next_crew(const struct hr_teams *teams, const struct hr_run_rank *rank,
                                    struct item_span *rest) {
    struct crew *crew = &teams->work->crew;
    sort_by_thread(crew, rank, rest);
    size_t workers = 0;
    for (size_t slot = 1; slot < rank->thread_count; slot++)
        if (rank->threads[slot].counted)
            crew->workers[workers++].index = slot;
    double each_s = ratio(sum_of(crew->items_of_several), (double)workers);
    double most_s = crew->work_s = crew->main_work_s = sum_of(crew->items_of_thread[0]);
    for (struct hr_member *worker = crew->workers; worker < crew->workers + workers; worker++) {
        double work_s = each_s + sum_of(crew->items_of_thread[worker->index]);
        worker->slack_s = -work_s;
        crew->work_s += work_s;
        most_s = fmax(most_s, work_s);
    }
    crew->size = workers + 1;
    crew->is_shared = crew->work_s > crew->main_work_s;
    crew->length_s = crew->is_shared
                         ? hr_without_chance(most_s, crew->work_s, crew->size, teams->sample_s)
                         : most_s;
    for (size_t i = 0; i < workers; i++)
        crew->workers[i].slack_s += crew->length_s;
    qsort(crew->workers, workers, sizeof *crew->workers, hr_less_slack_first);
    return crew;
}

static struct item_span all_items(const struct rank_work *work) {
    const struct item *items = (void *)work->items->data;
    return (struct item_span){items, items + work->items->len};
}

/* The main thread's waits that no region's imbalance explains are turns: at locks, at barriers
 * inside regions, and at forks and joins. They are taken to lie evenly in the shared work. */
static void measure_rank(const struct hr_teams *teams, size_t index) {
    const struct hr_run_rank *rank = &teams->timed->ranks[index];
    struct rank_work *work = &teams->work->ranks[index];
    struct hr_stretch_time *times = &teams->times[index * teams->stretch_count];
    double shared_s[HR_MAX_STRETCHES] = {0}, all_shared_s = 0, explained_s = 0;
    for (struct item_span rest = all_items(work); rest.begin != rest.end;) {
        uint32_t stretch = rest.begin->stretch;
        const struct crew *crew = next_crew(teams, rank, &rest);
        times[stretch].work_s += crew->length_s;
        shared_s[stretch] += crew->is_shared ? crew->length_s : 0;
        all_shared_s += crew->is_shared ? crew->length_s : 0;
        explained_s += crew->length_s - crew->main_work_s;
    }
    const double *state_s = rank->threads[0].state_s;
    work->turns_s = fmax(state_s[HR_OMP_IMBALANCE] + state_s[HR_OMP_OVERHEAD] + state_s[HR_LOCK] +
                             state_s[HR_IDLE] - explained_s,
                         0);
    work->turn_share = ratio(work->turns_s, all_shared_s);
    for (size_t i = 0; i < teams->stretch_count; i++)
        times[i].work_s += work->turn_share * shared_s[i];
}

struct hr_teams *hr_teams_new(const struct hr_call_tree *tree, const struct hr_run_model *timed) {
    size_t most_threads = 1;
    for (size_t i = 0; i < timed->rank_count; i++)
        most_threads = MAX(most_threads, timed->ranks[i].thread_count);
    struct hr_team_work *work = g_new(struct hr_team_work, 1);
    *work = (struct hr_team_work){.ranks = g_new0(struct rank_work, timed->rank_count),
                                  .crew.workers = g_new(struct hr_member, most_threads),
                                  .crew.items_of_thread = g_new(struct item_span, most_threads),
                                  .on_thread = hr_by_subject_new(tree, sizeof(double)),
                                  .in_crew = hr_by_subject_new(tree, sizeof(struct crew_saving)),
                                  .on_rank = hr_by_subject_new(tree, sizeof(struct rank_saving))};
    const struct hr_call_time *all = &tree->times[HR_CALL_ROOT].inclusive;
    struct hr_teams *teams = g_new(struct hr_teams, 1);
    *teams = (struct hr_teams){tree, timed, ratio(all->cpu_s, (double)all->samples), .work = work};
    g_autofree uint8_t *stretches = hr_stretches_of_contexts(tree, &teams->stretch_count);
    teams->times = g_new0(struct hr_stretch_time, timed->rank_count * teams->stretch_count);
    for (size_t i = 0; i < timed->rank_count; i++) {
        work->ranks[i].items = list_items(teams, i, stretches);
        if (timed->ranks[i].thread_count > 0)
            measure_rank(teams, i);
    }
    return teams;
}

void hr_teams_free(struct hr_teams *teams) {
    struct hr_team_work *work = teams->work;
    for (size_t i = 0; i < teams->timed->rank_count; i++)
        g_array_unref(work->ranks[i].items);
    g_free(work->ranks);
    g_free(work->crew.workers);
    g_free(work->crew.items_of_thread);
    hr_by_subject_free(&work->on_thread);
    hr_by_subject_free(&work->in_crew);
    hr_by_subject_free(&work->on_rank);
    g_free(work);
    g_free(teams->times);
    g_free(teams);
}

/* Gives each item's time to every subject that it would go away with. */
static struct hr_by_subject *sum_by_subject(const struct hr_teams *teams, struct item_span span) {
    const struct hr_call_tree *tree = teams->tree;
    struct hr_by_subject *sums = &teams->work->on_thread;
    for (const struct item *item = span.begin; item != span.end; item++)
        for (uint32_t node = item->node; node != HR_CALL_ROOT; node = tree->nodes[node].parent) {
            *(double *)hr_subject_row(sums, node) += item->time_s;
            uint32_t function = hr_subject_of_callee(tree, tree->nodes[node].callee);
            if (!tree->nodes[node].recurs)
                *(double *)hr_subject_row(sums, function) += item->time_s;
        }
    return sums;
}

static void sum_crew(const struct hr_teams *teams, const struct crew *crew) {
    struct hr_by_subject *savings = &teams->work->in_crew;
    uint32_t subject = 0;
    struct hr_by_subject *own = sum_by_subject(teams, crew->items_of_thread[0]);
    for (const double *time_s; (time_s = hr_pop_subject(own, &subject));)
        ((struct crew_saving *)hr_subject_row(savings, subject))->main_s = *time_s;
    own = sum_by_subject(teams, crew->items_of_several);
    for (const double *time_s; (time_s = hr_pop_subject(own, &subject));)
        ((struct crew_saving *)hr_subject_row(savings, subject))->several_s = *time_s;
    for (size_t i = 0; i + 1 < crew->size; i++) {
        own = sum_by_subject(teams, crew->items_of_thread[crew->workers[i].index]);
        for (const double *time_s; (time_s = hr_pop_subject(own, &subject));)
            hr_add_member(&((struct crew_saving *)hr_subject_row(savings, subject))->workers, i,
                          crew->workers[i].slack_s, *time_s);
    }
}

static void add_crew(const struct hr_teams *teams, const struct crew *crew) {
    sum_crew(teams, crew);
    size_t workers = crew->size - 1;
    bool is_even = crew->work_s >= EVEN * crew->length_s * (double)crew->size;
    uint32_t subject = 0;
    for (const struct crew_saving *own; (own = hr_pop_subject(&teams->work->in_crew, &subject));) {
        double all_s = own->main_s + own->several_s + own->workers.sum_s;
        double fixed_s = fmin(crew->length_s - crew->main_work_s + own->main_s,
                              hr_joint_saving_s(&own->workers, crew->workers, workers) +
                                  ratio(own->several_s, (double)workers));
        if (crew->is_shared)
            fixed_s = fmax(hr_without_chance(fixed_s, all_s, crew->size, teams->sample_s), 0);
        struct rank_saving *sum = hr_subject_row(&teams->work->on_rank, subject);
        sum->fixed_s += fixed_s;
        sum->queued_s += is_even ? fmax(fixed_s, all_s / (double)crew->size) : fixed_s;
        sum->shared_s += crew->is_shared ? fixed_s : 0;
        sum->all_s += all_s;
    }
}

void hr_add_rank_savings(const struct hr_teams *teams, size_t rank, uint32_t stretches,
                         struct hr_by_subject *saved) {
    const struct rank_work *work = &teams->work->ranks[rank];
    for (struct item_span rest = all_items(work); rest.begin != rest.end;)
        if (stretches >> rest.begin->stretch & 1)
            add_crew(teams, next_crew(teams, &teams->timed->ranks[rank], &rest));
        else
            rest.begin++;
    uint32_t subject = 0;
    for (const struct rank_saving *own; (own = hr_pop_subject(&teams->work->on_rank, &subject));) {
        double likely_s = own->fixed_s + work->turn_share * own->shared_s;
        double in_turns_s = fmin(own->fixed_s + work->turns_s, own->all_s);
        *(struct hr_saved *)hr_subject_row(saved, subject) = (struct hr_saved){
            own->fixed_s, likely_s, fmax(fmax(likely_s, own->queued_s), in_turns_s)};
    }
}
