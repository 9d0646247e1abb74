#include "postproc/analysis/paths/call_tree.h"

#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/paths/descent.h"
#include "postproc/analysis/paths/times.h"

#include <math.h>

static const char *why_no_paths(const struct hr_run_model *run) {
    if (run->profile.path_times.count > 0 || run->profile.mpi_paths.count > 0)
        return NULL;
    if (hr_run_note(run, "paths"))
        return hr_run_note(run, "paths");
    bool has_old_sites = run->profile.mpi_sites.count > 0 && run->info->sample_period_s > 0 &&
                         run->thread_count > 0 && hr_row_of(&run->threads[0]).looks < 0;
    if (run->timed && (run->profile.samples.count > 0 || has_old_sites))
        return "the profile has no call paths, as an earlier Headroom measured it. Run the program "
               "again.";
    return hr_why_no_samples(run);
}

/* The ends of paths add the last nodes, so the array grows as the ranks are summed. */
static struct hr_node_time *sum_self_times(const struct hr_call_tree *tree) {
    GArray *times = g_array_new(false, true, sizeof(struct hr_node_time));
    g_array_set_size(times, tree->descent->nodes->len);
    for (size_t rank = 0; rank < tree->run->rank_count; rank++) {
        g_autoptr(GArray) list = hr_unmerged_self_times(tree, &tree->run->ranks[rank]);
        g_array_set_size(times, tree->descent->nodes->len);
        for (unsigned i = 0; i < list->len; i++) {
            const struct hr_self_time *self = &g_array_index(list, struct hr_self_time, i);
            hr_add_call_time(&g_array_index(times, struct hr_node_time, self->node).self,
                             &self->time);
        }
    }
    return (void *)g_array_free(times, false);
}

static int compare_by_time(const void *left, const void *right, void *times) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    double a_s = hr_call_weight_s(&((struct hr_node_time *)times)[a].inclusive);
    double b_s = hr_call_weight_s(&((struct hr_node_time *)times)[b].inclusive);
    return a_s != b_s ? (a_s < b_s ? -1 : 1) : (a < b) - (a > b);
}

static void link_children(struct hr_call_tree *tree) {
    struct hr_call_node *nodes = (void *)tree->descent->nodes->data;
    g_autoptr(GArray) rising = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t node = HR_CALL_ROOT + 1; node < tree->node_count; node++)
        if (hr_call_weight_s(&tree->times[node].inclusive) > 0)
            g_array_append_val(rising, node);
    g_array_sort_with_data(rising, compare_by_time, tree->times);
    for (unsigned i = 0; i < rising->len; i++) {
        uint32_t node = g_array_index(rising, uint32_t, i);
        nodes[node].next_sibling = nodes[nodes[node].parent].first_child;
        nodes[nodes[node].parent].first_child = node;
    }
}

static void find_complete_shares(struct hr_call_tree *tree) {
    struct hr_call_time cut = {0}, all = tree->times[HR_CALL_ROOT].inclusive;
    for (size_t node = 0; node < tree->node_count; node++)
        if (tree->nodes[node].cut)
            hr_add_call_time(&cut, &tree->times[node].self);
    tree->complete = all.cpu_s > 0 ? fmax(1 - cut.cpu_s / all.cpu_s, 0) : NAN;
    tree->complete_blocked = all.blocked_s > 0 ? fmax(1 - cut.blocked_s / all.blocked_s, 0) : NAN;
}

static void *new_tree(const struct hr_run_model *run) {
    struct hr_call_tree *tree = g_new0(struct hr_call_tree, 1);
    tree->run = run;
    tree->missing = why_no_paths(run);
    hr_callees_init(&tree->callees, run);
    tree->descent = hr_descend(run, &tree->callees);
    tree->times = sum_self_times(tree);
    tree->descent->finished = true;
    tree->nodes = (void *)tree->descent->nodes->data;
    tree->node_count = tree->descent->nodes->len;
    hr_add_up_callees(tree, tree->times);
    link_children(tree);
    find_complete_shares(tree);
    return tree;
}

static void free_tree(void *data) {
    struct hr_call_tree *tree = data;
    hr_descent_free(tree->descent);
    hr_callees_clear(&tree->callees);
    g_free(tree->times);
    g_free(tree);
}

const struct hr_call_tree *hr_call_tree_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "call tree", new_tree, free_tree);
}

uint32_t hr_library_entry(const struct hr_call_tree *tree, uint32_t node) {
    uint32_t entry = node;
    for (uint32_t up = node; up != HR_CALL_ROOT; up = tree->nodes[up].parent) {
        if (hr_is_user_node(&tree->nodes[up]))
            return entry;
        entry = tree->nodes[up].is_decorator ? entry : up;
    }
    return node;
}

char *hr_call_path_text(const struct hr_call_tree *tree, uint32_t node) {
    size_t depth = tree->nodes[node].depth;
    g_autofree const char **names = g_new0(const char *, depth + 1);
    for (; depth > 0; node = tree->nodes[node].parent)
        names[--depth] = tree->nodes[node].routine->name;
    return g_strjoinv(";", (char **)names);
}
