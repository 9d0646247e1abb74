#include "postproc/analysis/paths/teams.h"

#include "postproc/analysis/paths/items.h"

/* In a region that is at least this even, threads may be taking their work from a queue. */
static const double EVEN = 0.9;
/* Of the run. If samples miss less of the main thread's waits, they tell each region's length. */
static const double FEW_WAITS = 0.01;

struct item_span {
    const struct hr_item_of_work *begin, *end;
};

struct rank_work {
    bool has_seen_waits;
    /* Turns that no sample places in a region, and those over the length of all shared work. */
    double turns_s, turn_share;
};

/* The threads of a rank in one region of one stretch, or outside all regions. */
struct crew {
    size_t size, busy;         /* All counted threads, and those with work here. */
    bool is_region, is_shared; /* The second: not all its work is the main thread's. */
    double length_s;           /* The busiest thread's work. */
    double work_s, main_work_s, main_wait_s, overhead_s;
    /* What even the busiest thread waits: at locks, and at barriers where another is last each
     * time. It is below 0 by chance, or if threads work while the main one is elsewhere. */
    double turns_s;
    double life_s; /* The work of one of the threads that used the busiest worker's slot. */
    struct hr_member *workers;         /* All counted threads but the main one, by rising slack. */
    struct item_span *items_of_thread; /* From HR_MAIN_OVERHEAD, which is below 0. */
};

/* A subject's part of each of a crew's times. */
struct crew_part {
    struct hr_joint_saving workers;
    double main_s, several_s, main_wait_s, overhead_s;
};

struct rank_saving {
    struct hr_saved saved; /* Without the rank's own `turns_s`. */
    double shared_s;       /* The part that is in shared work, */
    double partial_s;      /* and that where the crew has other work too. */
    double all_s;          /* Summed over threads, as if they took turns. */
};

struct hr_team_work {
    struct rank_work *ranks;
    hr_packed *items; /* struct hr_item_of_work */
    struct crew crew;
    struct item_span *spans;
    struct hr_by_subject on_thread, in_crew, on_rank;
};

static double sum_of(struct item_span span) {
    double sum_s = 0;
    for (; span.begin != span.end; span.begin++)
        sum_s += span.begin->time_s;
    return sum_s;
}

static void sort_by_thread(struct crew *crew, size_t threads, struct item_span *rest) {
    for (ptrdiff_t thread = HR_MAIN_OVERHEAD; thread < (ptrdiff_t)threads; thread++)
        crew->items_of_thread[thread] = (struct item_span){0};
    crew->is_region = rest->begin->region != 0;
    for (const struct hr_item_of_work *first = rest->begin;
         rest->begin != rest->end && rest->begin->stretch == first->stretch &&
         rest->begin->region == first->region;
         rest->begin++) {
        struct item_span *own = &crew->items_of_thread[rest->begin->thread];
        *own = (struct item_span){own->begin ? own->begin : rest->begin, rest->begin + 1};
    }
}

static void measure_work(struct crew *crew, const struct hr_run_rank *rank, double sample_s) {
    size_t workers = 0;
    for (size_t slot = 1; slot < rank->thread_count; slot++)
        if (rank->threads[slot].counted)
            crew->workers[workers++].index = slot;
    double each_s =
        hr_ratio_or_0(sum_of(crew->items_of_thread[HR_SEVERAL_THREADS]), (double)workers);
    double most_s = crew->work_s = crew->main_work_s = sum_of(crew->items_of_thread[0]);
    crew->busy = crew->main_work_s > 0;
    crew->life_s = INFINITY;
    double busiest_worker_s = 0;
    for (struct hr_member *worker = crew->workers; worker < crew->workers + workers; worker++) {
        double work_s = each_s + sum_of(crew->items_of_thread[worker->index]);
        worker->slack_s = -work_s;
        crew->work_s += work_s;
        crew->busy += work_s > 0;
        most_s = fmax(most_s, work_s);
        if (work_s > busiest_worker_s) {
            busiest_worker_s = work_s;
            crew->life_s = work_s / (double)MAX(hr_row_of(&rank->threads[worker->index]).lives, 1);
        }
    }
    crew->size = workers + 1;
    crew->is_shared = crew->work_s > crew->main_work_s;
    crew->length_s =
        crew->is_shared ? hr_without_chance(most_s, crew->work_s, crew->size, sample_s) : most_s;
    for (size_t i = 0; i < workers; i++)
        crew->workers[i].slack_s += crew->length_s;
    qsort(crew->workers, workers, sizeof *crew->workers, hr_less_slack_first);
}

/* Takes the next crew's items from the front of `rest`. */
static const struct crew *next_crew(const struct hr_teams *teams, size_t index,
                                    struct item_span *rest) {
    struct crew *crew = &teams->work->crew;
    const struct hr_run_rank *rank = &teams->timed->ranks[index];
    sort_by_thread(crew, rank->thread_count, rest);
    measure_work(crew, rank, teams->sample_s);
    crew->main_wait_s = sum_of(crew->items_of_thread[HR_MAIN_WAITS]);
    crew->overhead_s = sum_of(crew->items_of_thread[HR_MAIN_OVERHEAD]);
    crew->turns_s = crew->main_work_s + crew->main_wait_s - crew->length_s;
    if (!teams->work->ranks[index].has_seen_waits)
        crew->turns_s = crew->main_wait_s > 0 ? fmax(crew->turns_s, 0) : 0;
    return crew;
}

static struct item_span span_of(const struct hr_item_of_work *items, size_t count) {
    return (struct item_span){items, count ? items + count : items};
}

/* Unseen waits that no region's imbalance explains are taken to lie evenly in the shared work. */
static void measure_rank(struct hr_teams *teams, size_t index, const struct hr_rank_items *list) {
    struct rank_work *work = &teams->work->ranks[index];
    *work = (struct rank_work){list->unseen_waits_s < FEW_WAITS * teams->timed->elapsed_s,
                               list->unseen_waits_s, 0};
    struct hr_stretch_time *times = &teams->times[index * teams->stretch_count];
    double shared_s[HR_MAX_STRETCHES] = {0}, all_shared_s = 0;
    for (struct item_span rest = span_of((void *)list->items->data, list->items->len);
         rest.begin != rest.end;) {
        uint32_t stretch = rest.begin->stretch;
        const struct crew *crew = next_crew(teams, index, &rest);
        times[stretch].work_s += crew->length_s + crew->turns_s + crew->overhead_s;
        shared_s[stretch] += crew->is_shared ? crew->length_s : 0;
        all_shared_s += crew->is_shared ? crew->length_s : 0;
        work->turns_s -= crew->length_s + crew->turns_s - crew->main_work_s - crew->main_wait_s;
    }
    work->turn_share = all_shared_s > 0 ? work->turns_s / all_shared_s : 0;
    for (size_t i = 0; i < teams->stretch_count; i++) {
        times[i].work_s += work->turn_share * shared_s[i];
        times[i].wait_s = list->mpi_wait_s[i];
    }
    teams->unseen_work_s = fmax(teams->unseen_work_s, list->unseen_work_s);
}

static struct hr_team_work *new_work(const struct hr_call_tree *tree) {
    size_t most_threads = 1;
    for (size_t i = 0; i < tree->run->rank_count; i++)
        most_threads = MAX(most_threads, tree->run->ranks[i].thread_count);
    struct hr_team_work *work = g_new(struct hr_team_work, 1);
    *work =
        (struct hr_team_work){.ranks = g_new0(struct rank_work, tree->run->rank_count),
                              .items = hr_packed_new(sizeof(struct hr_item_of_work)),
                              .crew.workers = g_new(struct hr_member, most_threads),
                              .spans = g_new0(struct item_span, most_threads - HR_MAIN_OVERHEAD),
                              .on_thread = hr_by_subject_new(tree, sizeof(double)),
                              .in_crew = hr_by_subject_new(tree, sizeof(struct crew_part)),
                              .on_rank = hr_by_subject_new(tree, sizeof(struct rank_saving))};
    work->crew.items_of_thread = work->spans - HR_MAIN_OVERHEAD;
    return work;
}

struct hr_teams *hr_teams_new(const struct hr_call_tree *tree, const struct hr_run_model *timed) {
    struct hr_teams *teams = g_new(struct hr_teams, 1);
    *teams = (struct hr_teams){tree, timed, hr_sample_s(tree), .work = new_work(tree)};
    struct hr_order order = hr_find_order(tree);
    teams->stretch_count = order.stretch_count;
    teams->times = g_new0(struct hr_stretch_time, timed->rank_count * teams->stretch_count);
    for (size_t i = 0; i < timed->rank_count; i++) {
        struct hr_rank_items list =
            hr_list_items(tree, &tree->run->ranks[i], &timed->ranks[i], &order);
        measure_rank(teams, i, &list);
        hr_packed_add(teams->work->items, i, list.items->data, list.items->len);
        g_array_unref(list.items);
    }
    hr_order_clear(&order);
    return teams;
}

void hr_teams_free(struct hr_teams *teams) {
    struct hr_team_work *work = teams->work;
    hr_packed_unref(work->items);
    g_free(work->ranks);
    g_free(work->crew.workers);
    g_free(work->spans);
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
    for (const struct hr_item_of_work *item = span.begin; item != span.end; item++)
        for (uint32_t node = item->node; node != HR_CALL_ROOT; node = tree->nodes[node].parent) {
            *(double *)hr_subject_row(sums, node) += item->time_s;
            uint32_t function = hr_subject_of_callee(tree, tree->nodes[node].callee);
            if (!tree->nodes[node].recurs)
                *(double *)hr_subject_row(sums, function) += item->time_s;
        }
    return sums;
}

static void sum_into(const struct hr_teams *teams, struct item_span span, size_t member_offset) {
    struct hr_by_subject *own = sum_by_subject(teams, span);
    uint32_t subject = 0;
    for (const double *time_s; (time_s = hr_pop_subject(own, &subject));)
        G_STRUCT_MEMBER(double, hr_subject_row(&teams->work->in_crew, subject), member_offset) =
            *time_s;
}

static void find_parts(const struct hr_teams *teams, const struct crew *crew) {
    const struct item_span *items = crew->items_of_thread;
    sum_into(teams, items[0], offsetof(struct crew_part, main_s));
    sum_into(teams, items[HR_SEVERAL_THREADS], offsetof(struct crew_part, several_s));
    sum_into(teams, items[HR_MAIN_WAITS], offsetof(struct crew_part, main_wait_s));
    sum_into(teams, items[HR_MAIN_OVERHEAD], offsetof(struct crew_part, overhead_s));
    uint32_t subject = 0;
    for (size_t i = 0; i + 1 < crew->size; i++) {
        struct hr_by_subject *own = sum_by_subject(teams, items[crew->workers[i].index]);
        for (const double *time_s; (time_s = hr_pop_subject(own, &subject));) {
            struct crew_part *part = hr_subject_row(&teams->work->in_crew, subject);
            hr_add_member(&part->workers, i, crew->workers[i].slack_s, *time_s);
        }
    }
}

static double work_of(const struct crew_part *part) {
    return part->main_s + part->several_s + part->workers.sum_s;
}

static bool is_all_work(const struct crew *crew, const struct crew_part *part) {
    return work_of(part) >= (1 - 1e-9) * crew->work_s;
}

/* If each thread keeps the rest of its work, and none takes turns. */
static double steady_saving_s(const struct crew *crew, const struct crew_part *part,
                              double sample_s) {
    size_t workers = crew->size - 1;
    double saved_s = fmin(crew->length_s - crew->main_work_s + part->main_s,
                          hr_joint_saving_s(&part->workers, crew->workers, workers) +
                              hr_ratio_or_0(part->several_s, (double)workers));
    return crew->is_shared
               ? fmax(hr_without_chance(saved_s, work_of(part), crew->size, sample_s), 0)
               : saved_s;
}

/* Whatever turns hide, the rest of the work takes no longer than if threads did it in a row. */
static double less_hidden_s(double saved_s, double turns_s, double length_s, double rest_s) {
    return fmax(
        fmax(saved_s - hr_hidden_by_turns_s(turns_s, length_s), fmin(length_s - rest_s, saved_s)),
        0);
}

/* The path of a thread that is no OpenMP worker does not tell who started it. It may be a function
 * of the main thread that waits for threads, or that lasts as long as one of them. */
static bool may_start_threads(const struct crew *crew, const struct crew_part *part) {
    return !crew->is_region && (part->main_wait_s > 0 || (work_of(part) == part->main_s &&
                                                          part->main_s >= EVEN * crew->life_s));
}

/* Turns may shrink with any work. They surely go only with a caller of the whole region. */
static struct hr_saved saving_in(const struct crew *crew, const struct crew_part *part,
                                 double steady_s) {
    double all_s = work_of(part);
    double likely_s = steady_s;
    if (crew->is_shared)
        likely_s *= 1 + crew->turns_s / crew->length_s;
    double low_s = fmin(steady_s, likely_s);
    if (is_all_work(crew, part))
        low_s += fmax(crew->turns_s, 0) * hr_ratio_or_0(part->main_wait_s, crew->main_wait_s);
    else if (crew->is_shared)
        low_s = less_hidden_s(low_s, crew->turns_s, crew->length_s + crew->turns_s,
                              crew->work_s - all_s);
    likely_s = fmax(likely_s, low_s);
    double high_s = fmax(likely_s, fmin(steady_s + crew->turns_s, all_s));
    if (crew->busy > 1 && crew->work_s >= EVEN * crew->length_s * (double)crew->busy)
        high_s = fmax(high_s, fmin(all_s / (double)crew->busy, crew->length_s + crew->turns_s));
    if (may_start_threads(crew, part))
        high_s = fmax(high_s, part->main_s + part->main_wait_s);
    return (struct hr_saved){low_s + part->overhead_s, likely_s + part->overhead_s,
                             high_s + part->overhead_s};
}

static void add_crew(const struct hr_teams *teams, const struct crew *crew) {
    find_parts(teams, crew);
    uint32_t subject = 0;
    for (const struct crew_part *part; (part = hr_pop_subject(&teams->work->in_crew, &subject));) {
        double steady_s = steady_saving_s(crew, part, teams->sample_s);
        struct hr_saved saved = saving_in(crew, part, steady_s);
        struct rank_saving *sum = hr_subject_row(&teams->work->on_rank, subject);
        sum->saved.low_s += saved.low_s;
        sum->saved.likely_s += saved.likely_s;
        sum->saved.high_s += saved.high_s;
        sum->shared_s += crew->is_shared ? steady_s : 0;
        sum->partial_s += crew->is_shared && !is_all_work(crew, part) ? steady_s : 0;
        sum->all_s += work_of(part) + part->main_wait_s + part->overhead_s;
    }
}

void hr_add_rank_savings(const struct hr_teams *teams, size_t rank, uint32_t stretches,
                         struct hr_by_subject *saved) {
    const struct rank_work *work = &teams->work->ranks[rank];
    size_t count = 0;
    g_autofree struct hr_item_of_work *items = hr_packed_rows(teams->work->items, rank, &count);
    for (struct item_span rest = span_of(items, count); rest.begin != rest.end;)
        if (stretches >> rest.begin->stretch & 1)
            add_crew(teams, next_crew(teams, rank, &rest));
        else
            rest.begin++;
    uint32_t subject = 0;
    for (const struct rank_saving *own; (own = hr_pop_subject(&teams->work->on_rank, &subject));) {
        double likely_s = fmax(own->saved.likely_s + work->turn_share * own->shared_s, 0);
        double in_turns_s = fmin(own->saved.likely_s + work->turns_s, own->all_s);
        double hidden_s =
            fmin(hr_hidden_by_turns_s(work->turns_s, teams->timed->elapsed_s), own->partial_s);
        *(struct hr_saved *)hr_subject_row(saved, subject) =
            (struct hr_saved){CLAMP(own->saved.low_s - hidden_s, 0, likely_s), likely_s,
                              fmax(fmax(likely_s, own->saved.high_s), in_turns_s)};
    }
}
