/* One rank's time by node. */
#include "postproc/analysis/paths/times.h"

#include "postproc/analysis/paths/descent.h"
#include "postproc/analysis/run/aftermath.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/util/sums.h"

#include <math.h>

static size_t index_of(const struct hr_call_tree *tree, const struct hr_run_rank *rank) {
    return (size_t)(rank - tree->run->ranks);
}

struct hr_context *hr_contexts_of(const struct hr_call_tree *tree, const struct hr_run_rank *rank,
                                  size_t *count) {
    return HR_ROWS_OF(tree->run, contexts, rank, count);
}

struct hr_path_place hr_place_of_time(const struct hr_call_tree *tree,
                                      const struct hr_path_time *time) {
    return hr_end_in_state(tree->descent, index_of(tree, hr_run_rank(tree->run, time->rank)),
                           time->context, time->state);
}

struct hr_path_place hr_place_of_context(const struct hr_call_tree *tree, int32_t rank,
                                         int32_t context) {
    return hr_end_in_state(tree->descent, index_of(tree, hr_run_rank(tree->run, rank)), context,
                           HR_USEFUL);
}

struct hr_path_time *hr_path_times_of(const struct hr_call_tree *tree,
                                      const struct hr_run_rank *rank, size_t *count) {
    return HR_ROWS_OF(tree->run, path_times, rank, count);
}

int32_t hr_parent_of_context(const struct hr_call_tree *tree, const struct hr_run_rank *rank,
                             int32_t context) {
    return HR_PACKED_ROW(struct hr_context, tree->run->streamed[HR_TABLE_contexts],
                         index_of(tree, rank), context)
        .parent;
}

/* A call site on all threads of a rank. */
struct site_time {
    struct hr_call_site row;         /* The first thread's. */
    double finished_s, unfinished_s; /* Exact. A call that never returned was not unwound. */
    double sampled_s;
};

static int compare_sites(const void *left, const void *right) {
    const struct hr_call_site *a = left, *b = right;
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Sorted, with each site once. */
static GArray *list_sites(const struct hr_call_tree *tree, const struct hr_run_rank *rank) {
    size_t count = 0;
    g_autofree struct hr_mpi_site *rows = HR_ROWS_OF(tree->run, mpi_sites, rank, &count);
    GArray *list = g_array_sized_new(false, false, sizeof(struct site_time), (guint)count);
    for (size_t i = 0; i < count; i++) {
        const struct hr_mpi_site *row = &rows[i];
        double open_s = hr_unfinished_call_s(rank, row);
        struct site_time site = {{row->rank, row->thread, row->function, row->module, row->offset,
                                  row->time_s, row->transfer_s},
                                 row->time_s - open_s,
                                 open_s,
                                 0};
        g_array_append_val(list, site);
    }
    g_array_sort(list, compare_sites);
    struct site_time *sites = (void *)list->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < list->len; i++) {
        if (kept == 0 || compare_sites(&sites[kept - 1], &sites[i]) != 0) {
            sites[kept++] = sites[i];
            continue;
        }
        sites[kept - 1].finished_s += sites[i].finished_s;
        sites[kept - 1].unfinished_s += sites[i].unfinished_s;
    }
    return g_array_set_size(list, kept);
}

static struct site_time *site_of(const GArray *sites, const struct hr_mpi_path *path) {
    struct site_time key = {
        .row = {.function = path->function, .module = path->module, .offset = path->offset}};
    return sites->len && path->time_s > 0
               ? bsearch(&key, sites->data, sites->len, sizeof key, compare_sites)
               : NULL;
}

static const char *function_name(const struct hr_call_tree *tree, int32_t id) {
    const struct hr_mpi_function *function = hr_run_mpi_function(tree->run, id);
    return function ? function->name : "MPI";
}

/* Samples show the path of a call that never returned: it is the one to its site on which they
 * found most time beyond the `finished` calls'. Gives a row among the rank's contexts, or -1. */
static int32_t context_of_open_call(const struct hr_call_tree *tree, const struct hr_run_rank *rank,
                                    const struct site_time *site, const GArray *finished) {
    static const double LEAST_SEEN = 0.1; /* Of its time. On a busy node, samples see a part. */
    size_t count = 0, row_count = 0;
    g_autofree struct hr_context *contexts = hr_contexts_of(tree, rank, &count);
    g_autofree double *excess_s = g_new0(double, count + 1);
    g_autofree struct hr_path_time *rows = hr_path_times_of(tree, rank, &row_count);
    for (size_t i = 0; i < row_count; i++)
        excess_s[rows[i].context] += rows[i].state == HR_MPI ? rows[i].time_s : 0;
    for (unsigned i = 0; i < finished->len; i++) {
        const struct hr_mpi_path_time *call = &g_array_index(finished, struct hr_mpi_path_time, i);
        if (call->context >= 0)
            excess_s[call->context] -= call->time_s;
    }
    int32_t best = -1;
    double most_s = LEAST_SEEN * site->unfinished_s;
    for (size_t i = count; i-- > 0;) { /* Children come after their parents. */
        if (contexts[i].module == site->row.module && contexts[i].offset == site->row.offset &&
            excess_s[i] > most_s) {
            best = (int32_t)i;
            most_s = excess_s[i];
        }
        if (contexts[i].parent >= 0)
            excess_s[contexts[i].parent] += excess_s[i];
    }
    return best;
}

static GArray *divide_sites(const struct hr_call_tree *tree, const struct hr_run_rank *rank) {
    GArray *times = g_array_new(false, false, sizeof(struct hr_mpi_path_time));
    g_autoptr(GArray) sites = list_sites(tree, rank);
    size_t count = 0;
    g_autofree struct hr_mpi_path *paths = HR_ROWS_OF(tree->run, mpi_paths, rank, &count);
    for (size_t i = 0; i < count; i++) {
        struct site_time *site = site_of(sites, &paths[i]);
        if (site)
            site->sampled_s += paths[i].time_s;
    }
    for (size_t i = 0; i < count; i++) {
        const struct site_time *site = site_of(sites, &paths[i]);
        if (!site)
            continue;
        struct hr_mpi_path_time time = {
            site->row,
            hr_end_in_mpi(tree->descent, index_of(tree, rank), paths[i].context,
                          function_name(tree, site->row.function)),
            site->finished_s * paths[i].time_s / site->sampled_s, paths[i].context};
        g_array_append_val(times, time);
    }
    for (unsigned i = 0; i < sites->len; i++) {
        const struct site_time *site = &g_array_index(sites, struct site_time, i);
        struct hr_mpi_path_time time = {
            site->row, 0, site->unfinished_s + (site->sampled_s > 0 ? 0 : site->finished_s), -1};
        if (!(time.time_s > 0))
            continue;
        const char *function = function_name(tree, site->row.function);
        if (site->unfinished_s > 0)
            time.context = context_of_open_call(tree, rank, site, times);
        time.node = time.context < 0 ? hr_end_at_site(tree->descent, &site->row, function)
                                     : hr_end_in_mpi(tree->descent, index_of(tree, rank),
                                                     time.context, function);
        g_array_append_val(times, time);
    }
    return times;
}

/* The pass that builds the tree works them out, and keeps them for all later ones. */
struct hr_mpi_path_time *hr_mpi_path_times(const struct hr_call_tree *tree,
                                           const struct hr_run_rank *rank, size_t *count) {
    if (!tree->descent->finished && !tree->missing) {
        g_autoptr(GArray) times = divide_sites(tree, rank);
        hr_packed_add(tree->descent->mpi_times, index_of(tree, rank), times->data, times->len);
    }
    return hr_packed_rows(tree->descent->mpi_times, index_of(tree, rank), count);
}

void hr_add_call_time(struct hr_call_time *sum, const struct hr_call_time *time) {
    sum->samples = hr_saturating_add(sum->samples, time->samples);
    sum->cpu_s += time->cpu_s;
    sum->blocked_s += time->blocked_s;
    sum->mpi_s += time->mpi_s;
    sum->useful_s += time->useful_s;
}

bool hr_is_of_counted_thread(const struct hr_run_rank *rank, const struct hr_path_time *row) {
    return row->thread < 0 || rank->threads[row->thread].counted;
}

/* Such as the one that watches over a pool of processes. */
static bool is_librarys_own_thread(const struct hr_call_tree *tree, const struct hr_path_time *row,
                                   struct hr_path_place place) {
    const struct hr_call_node *node =
        &g_array_index(tree->descent->nodes, struct hr_call_node, place.node);
    return row->thread != 0 && !place.user && !place.region && !node->cut;
}

/* A library's helper thread may sleep through the whole run, which costs nobody any time. */
static struct hr_call_time time_of(const struct hr_call_tree *tree, const struct hr_run_rank *rank,
                                   const struct hr_path_time *row, struct hr_path_place place) {
    double useful_s = row->state == HR_USEFUL ? row->time_s : 0;
    if (row->activity != HR_IS_BLOCKED)
        return (struct hr_call_time){row->samples, row->time_s, .useful_s = useful_s};
    if (row->state == HR_MPI || !hr_is_of_counted_thread(rank, row))
        return (struct hr_call_time){0};
    return (struct hr_call_time){.blocked_s = row->time_s,
                                 .useful_s =
                                     is_librarys_own_thread(tree, row, place) ? 0 : useful_s};
}

GArray *hr_unmerged_self_times(const struct hr_call_tree *tree, const struct hr_run_rank *rank) {
    GArray *list = g_array_new(false, false, sizeof(struct hr_self_time));
    size_t count = 0;
    g_autofree struct hr_path_time *rows = hr_path_times_of(tree, rank, &count);
    for (size_t i = 0; i < count; i++) {
        struct hr_path_place place = hr_place_of_time(tree, &rows[i]);
        struct hr_self_time self = {place.node, time_of(tree, rank, &rows[i], place)};
        if (hr_call_weight_s(&self.time) > 0)
            g_array_append_val(list, self);
    }
    size_t call_count = 0;
    g_autofree struct hr_mpi_path_time *mpi_times = hr_mpi_path_times(tree, rank, &call_count);
    for (size_t i = 0; i < call_count; i++) {
        const struct hr_mpi_path_time *time = &mpi_times[i];
        struct hr_self_time self = {time->node, {.mpi_s = time->time_s}};
        g_array_append_val(list, self);
    }
    return list;
}

static int compare_nodes(const void *left, const void *right) {
    const struct hr_self_time *a = left, *b = right;
    return (a->node > b->node) - (a->node < b->node);
}

GArray *hr_self_times(const struct hr_call_tree *tree, const struct hr_run_rank *rank) {
    GArray *list = hr_unmerged_self_times(tree, rank);
    g_array_sort(list, compare_nodes);
    struct hr_self_time *times = (void *)list->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < list->len; i++) {
        if (kept > 0 && times[kept - 1].node == times[i].node)
            hr_add_call_time(&times[kept - 1].time, &times[i].time);
        else
            times[kept++] = times[i];
    }
    return g_array_set_size(list, kept);
}

void hr_add_up_callees(const struct hr_call_tree *tree, struct hr_node_time *times) {
    for (size_t node = tree->node_count; node-- > 0;) {
        hr_add_call_time(&times[node].inclusive, &times[node].self);
        if (node != HR_CALL_ROOT)
            hr_add_call_time(&times[tree->nodes[node].parent].inclusive, &times[node].inclusive);
    }
}

struct hr_node_time *hr_node_times(const struct hr_call_tree *tree,
                                   const struct hr_run_rank *rank) {
    struct hr_node_time *times = g_new0(struct hr_node_time, tree->node_count);
    g_autoptr(GArray) list = hr_unmerged_self_times(tree, rank);
    for (unsigned i = 0; i < list->len; i++) {
        const struct hr_self_time *self = &g_array_index(list, struct hr_self_time, i);
        hr_add_call_time(&times[self->node].self, &self->time);
    }
    hr_add_up_callees(tree, times);
    return times;
}
