#include "postproc/analysis/paths/items.h"

#include "postproc/analysis/paths/times.h"

#include <math.h>

/* Samples that see this share of a state's time tell where the rest is. */
static const double MOST_WORK = 0.9, MOST_WAITS = 0.7;

struct pass {
    const struct hr_call_tree *tree;
    const struct hr_run_rank *rank, *timed;
    const uint32_t *stretches; /* As hr_stretches_of gives them. */
    const struct hr_path_time *rows, *end;
    struct hr_rank_items list;
};

double hr_sample_s(const struct hr_call_tree *tree) {
    const struct hr_call_time *all = &tree->times[HR_CALL_ROOT].inclusive;
    return hr_noise_weight_s(tree->run, hr_ratio_or_0(all->cpu_s, (double)all->samples));
}

static double own_wait_s(const struct hr_run_thread *thread) {
    return fmax(thread->state_s[HR_MPI] - fmax(thread->transfer_s, 0) - thread->mpi_io_s, 0);
}

double hr_rank_wait_s(const struct hr_run_rank *rank) {
    return rank->thread_count ? own_wait_s(rank->threads) + rank->threads->state_s[HR_MPI_IDLE] : 0;
}

static double own_transfer_s(const struct hr_run_thread *thread) {
    return fmax(thread->transfer_s, 0) + thread->mpi_io_s;
}

static double transfer_share(const struct hr_run_model *run, const struct hr_call_site *site) {
    const struct hr_mpi_function *function = hr_run_mpi_function(run, site->function);
    if (function && strcmp(function->kind, "io") == 0)
        return 1;
    return site->transfer_s > 0 ? fmin(site->transfer_s / site->time_s, 1) : 0;
}

static uint32_t stretch_of(const struct pass *pass, int32_t context) {
    return pass->stretches && context >= 0 ? pass->stretches[context] : 0;
}

static void add_item(struct pass *pass, struct hr_item_of_work item) {
    if (item.time_s > 0)
        g_array_append_val(pass->list.items, item);
}

static void add_mpi_calls(struct pass *pass) {
    size_t call_count = 0;
    g_autofree struct hr_mpi_path_time *calls =
        hr_mpi_path_times(pass->tree, pass->rank, &call_count);
    for (size_t i = 0; i < call_count; i++) {
        const struct hr_mpi_path_time *call = &calls[i];
        int32_t slot = call->site.thread;
        const struct hr_run_thread *measured = &pass->rank->threads[slot];
        const struct hr_run_thread *timed = &pass->timed->threads[slot];
        uint32_t stretch = stretch_of(pass, call->context);
        double transfer_s = call->time_s * transfer_share(pass->tree->run, &call->site);
        double scale = hr_ratio_or_0(own_transfer_s(timed), own_transfer_s(measured));
        if (measured->counted)
            add_item(pass,
                     (struct hr_item_of_work){stretch, 0, call->node, slot, transfer_s * scale});
        if (slot == 0)
            pass->list.mpi_wait_s[stretch] +=
                (call->time_s - transfer_s) *
                hr_ratio_or_0(own_wait_s(timed), own_wait_s(measured));
    }
}

static void add_row(struct pass *pass, const struct hr_path_time *row, int32_t thread,
                    double scale) {
    struct hr_path_place place = hr_place_of_time(pass->tree, row);
    add_item(pass, (struct hr_item_of_work){stretch_of(pass, row->context), place.region,
                                            place.node, thread, row->time_s * scale});
}

struct totals {
    double sampled_s, exact_s;
};

static bool sees(const struct pass *pass, struct totals totals, double share) {
    double chance_s = 2 * sqrt(totals.exact_s * hr_sample_s(pass->tree));
    return totals.sampled_s > 0 && totals.sampled_s >= share * totals.exact_s - chance_s;
}

static bool is_work(const struct pass *pass, const struct hr_path_time *row) {
    return row->state == HR_USEFUL && hr_is_of_counted_thread(pass->rank, row);
}

/* Once some rows of workers were summed, only all workers together have a known total. */
static size_t total_of(int32_t thread, bool has_several) {
    return has_several ? thread != 0 : (size_t)thread;
}

static void add_work(struct pass *pass) {
    bool has_several = false;
    for (const struct hr_path_time *row = pass->rows; row != pass->end; row++)
        has_several |= row->thread == HR_SEVERAL_THREADS;
    g_autofree struct totals *totals = g_new0(struct totals, pass->rank->thread_count + 1);
    for (size_t slot = 0; slot < pass->rank->thread_count; slot++)
        if (pass->rank->threads[slot].counted)
            totals[total_of((int32_t)slot, has_several)].exact_s +=
                pass->timed->threads[slot].state_s[HR_USEFUL];
    for (const struct hr_path_time *row = pass->rows; row != pass->end; row++)
        if (is_work(pass, row))
            totals[total_of(row->thread, has_several)].sampled_s += row->time_s;
    for (const struct hr_path_time *row = pass->rows; row != pass->end; row++) {
        struct totals own = totals[total_of(row->thread, has_several)];
        if (is_work(pass, row))
            add_row(pass, row, row->thread,
                    sees(pass, own, MOST_WORK) ? own.exact_s / own.sampled_s : 1);
    }
    if (!sees(pass, totals[0], MOST_WORK))
        pass->list.unseen_work_s = totals[0].exact_s - totals[0].sampled_s;
}

static void add_main_state(struct pass *pass, enum hr_state state, int32_t as_thread) {
    struct totals totals = {0, pass->timed->threads[0].state_s[state]};
    for (const struct hr_path_time *row = pass->rows; row != pass->end; row++)
        totals.sampled_s += row->thread == 0 && row->state == (int32_t)state ? row->time_s : 0;
    if (!sees(pass, totals, MOST_WAITS)) {
        pass->list.unseen_waits_s += totals.exact_s;
        return;
    }
    for (const struct hr_path_time *row = pass->rows; row != pass->end; row++)
        if (row->thread == 0 && row->state == (int32_t)state)
            add_row(pass, row, as_thread, totals.exact_s / totals.sampled_s);
}

static int compare_items(const void *left, const void *right) {
    const struct hr_item_of_work *a = left, *b = right;
    if (a->stretch != b->stretch)
        return a->stretch < b->stretch ? -1 : 1;
    if (a->region != b->region)
        return a->region < b->region ? -1 : 1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

struct hr_rank_items hr_list_items(const struct hr_call_tree *tree, const struct hr_run_rank *rank,
                                   const struct hr_run_rank *timed, const struct hr_order *order) {
    size_t count = 0;
    g_autofree uint32_t *stretches = hr_stretches_of(order, (size_t)(rank - tree->run->ranks));
    g_autofree struct hr_path_time *rows = hr_path_times_of(tree, rank, &count);
    struct pass pass = {tree, rank, timed, stretches, .rows = rows};
    pass.end = count ? pass.rows + count : pass.rows;
    pass.list.items =
        g_array_sized_new(false, false, sizeof(struct hr_item_of_work), (guint)count + 1);
    if (rank->thread_count == 0)
        return pass.list;
    add_work(&pass);
    add_mpi_calls(&pass);
    add_main_state(&pass, HR_OMP_IMBALANCE, HR_MAIN_WAITS);
    add_main_state(&pass, HR_LOCK, HR_MAIN_WAITS);
    add_main_state(&pass, HR_IDLE, HR_MAIN_WAITS);
    add_main_state(&pass, HR_OMP_OVERHEAD, HR_MAIN_OVERHEAD);
    g_array_sort(pass.list.items, compare_items);
    return pass.list;
}
