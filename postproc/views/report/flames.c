/* The tree of calls for the page's flame graph, and for the exports. */
#include "postproc/views/flames.h"
#include "postproc/analysis/paths/spent.h"
#include "postproc/analysis/run/useful_time.h"
#include "postproc/views/report/views.h"

#include <gsl/gsl_sort_double.h>

/* A page offers at most so many ranks: those with the most and the least useful time, and others
 * spread evenly from the first to the last. */
enum { EXTREME_RANKS = 8, SPREAD_RANKS = 16, MOST_RANKS = 2 * EXTREME_RANKS + SPREAD_RANKS };

/* For each rank of the run, whether it has a series of its own. */
static bool *choose_ranks(const struct hr_run_model *run) {
    size_t count = run->rank_count, extremes[2 * EXTREME_RANKS];
    bool *chosen = g_new(bool, count);
    g_autofree double *useful_s = g_new0(double, count);
    for (size_t i = 0; i < count; i++) {
        chosen[i] = count > 1 && count <= MOST_RANKS;
        for (size_t slot = 0; slot < run->ranks[i].thread_count; slot++)
            if (run->ranks[i].threads[slot].counted)
                useful_s[i] += run->ranks[i].threads[slot].state_s[HR_USEFUL];
    }
    if (count <= MOST_RANKS)
        return chosen;
    gsl_sort_largest_index(extremes, EXTREME_RANKS, useful_s, 1, count);
    gsl_sort_smallest_index(extremes + EXTREME_RANKS, EXTREME_RANKS, useful_s, 1, count);
    for (size_t i = 0; i < G_N_ELEMENTS(extremes); i++)
        chosen[extremes[i]] = true;
    for (size_t i = 0; i < SPREAD_RANKS; i++)
        chosen[i * (count - 1) / (SPREAD_RANKS - 1)] = true;
    return chosen;
}

static struct hr_flame_frame frame_of(const struct hr_call_node *node) {
    const struct hr_routine *routine = node->routine;
    return (struct hr_flame_frame){
        .name = routine->name,
        .kind = hr_flame_kind(node->kind, routine->category, hr_node_waits(node)),
        .module = node->kind == HR_CALLEE_CODE ? routine->library->name : NULL,
        .file = hr_known_text(routine->file),
        .line = routine->line,
        .function_id = node->callee};
}

/* Each node becomes the call with its index. */
static void add_calls(struct hr_flames *flames, const struct hr_call_tree *tree, const char *root) {
    g_autofree uint32_t *frame_of_callee = g_new0(uint32_t, tree->callees.all->len);
    hr_add_flame_root(flames, root);
    for (size_t i = HR_CALL_ROOT + 1; i < tree->node_count; i++) {
        const struct hr_call_node *node = &tree->nodes[i];
        uint32_t *frame = &frame_of_callee[node->callee];
        if (!*frame)
            *frame = hr_add_flame_frame(flames, frame_of(node));
        hr_add_flame_call(flames, (struct hr_flame_call){.caller = node->parent, .frame = *frame});
    }
}

/* For each node, whether its path passes through a chosen function. NULL chooses all. */
static bool *choose_nodes(const struct hr_call_tree *tree, const bool *functions) {
    bool *wanted = g_new(bool, tree->node_count);
    wanted[HR_CALL_ROOT] = !functions;
    for (size_t i = HR_CALL_ROOT + 1; i < tree->node_count; i++)
        wanted[i] = !functions || wanted[tree->nodes[i].parent] || functions[tree->nodes[i].callee];
    return wanted;
}

static const char *root_name(const struct hr_run_model *run, const struct hr_view_options *options,
                             struct hr_document *document) {
    const char *part = options->chosen_functions ? ", through the chosen function" : "";
    if (options->only_rank)
        return hr_printed(document, "Rank %d%s", options->only_rank->row->rank, part);
    return hr_printed(document, "All %s%s", run->rank_count > 1 ? "ranks" : "threads", part);
}

/* To the first series, and to `own` unless that is 0. */
static void add_times(struct hr_flames *flames, const struct hr_call_tree *tree, const bool *wanted,
                      const struct hr_run_rank *rank, size_t own) {
    g_autoptr(GArray) list = hr_spent_times(tree, rank);
    for (guint i = 0; i < list->len; i++) {
        const struct hr_spent_time *spent = &g_array_index(list, struct hr_spent_time, i);
        if (!wanted[spent->node])
            continue;
        hr_flame_times(flames, spent->node)[0] += spent->time_s;
        if (own)
            hr_flame_times(flames, spent->node)[own] += spent->time_s;
    }
}

static void add_notes(struct hr_section *table, const struct hr_call_tree *tree, size_t offered) {
    if (hr_row_count(table) == 0) {
        hr_add_note(table, "No call paths: %s",
                    tree->missing ? tree->missing : "none of those asked for has any time.");
        return;
    }
    double core_wait_s = hr_lacks_cores(tree->run) ? hr_sum_useful_time(tree->run).core_wait_s : 0;
    if (core_wait_s > 0)
        hr_add_note(
            table, "Threads waited about %s for a core in their own code, which no path holds.%s",
            hr_show(HR_KIND_SECONDS, core_wait_s).text,
            tree->run->rank_count > 1
                ? " Inside MPI such waits count, so its share is larger than with free cores."
                : "");
    if (offered > 0 && offered < tree->run->rank_count)
        hr_add_note(table,
                    "Of %s, the page offers those with the most and the least useful time, and "
                    "others spread evenly. `headroom report --rank N` draws any other.",
                    hr_show_count(tree->run->rank_count, "rank").text);
}

void hr_view_flames(const struct hr_run_model *run, const struct hr_view_options *options,
                    struct hr_document *document) {
    if (options->flames == HR_NO_FLAMES)
        return;
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    const struct hr_run_rank *only = options->only_rank;
    bool whole = options->flames == HR_WHOLE_FLAMES;
    g_autofree bool *chosen = whole || only ? g_new0(bool, run->rank_count) : choose_ranks(run);
    const char *series[1 + MOST_RANKS + 1] = {"all"};
    size_t offered = 0;
    for (size_t i = 0; i < run->rank_count; i++)
        if (chosen[i])
            series[++offered] = hr_printed(document, "%d", run->ranks[i].row->rank);

    g_auto(hr_flames) flames = hr_flames_new(series);
    g_autofree bool *wanted = choose_nodes(tree, options->chosen_functions);
    add_calls(&flames, tree, root_name(run, options, document));
    for (size_t i = 0, own = 0; i < run->rank_count; i++)
        if (!only || only == &run->ranks[i])
            add_times(&flames, tree, wanted, &run->ranks[i], chosen[i] ? ++own : 0);
    struct hr_section *table = hr_add_flames(
        &flames, whole, "Flame graph",
        "Where the time goes, by call path. Choose a box to zoom in, and one above it to zoom out",
        document);
    add_notes(table, tree, offered);
}
