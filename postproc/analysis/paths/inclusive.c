#include "postproc/analysis/paths/inclusive.h"

#include "postproc/analysis/paths/times.h"

#include <math.h>

static const struct hr_routine *nearest_user_code(const struct hr_call_tree *tree, uint32_t node) {
    for (; node != HR_CALL_ROOT; node = tree->nodes[node].parent) {
        const struct hr_callee *callee = hr_callee_at(&tree->callees, tree->nodes[node].callee);
        if (callee->routine->category == HR_CATEGORY_USER && !callee->is_stub)
            return callee->routine;
    }
    return NULL;
}

static void *sum_by_callee(const struct hr_run_model *run) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    size_t count = tree->callees.all->len;
    struct hr_callee_time *sums = g_new0(struct hr_callee_time, count);
    g_autofree uint32_t *busiest = g_new0(uint32_t, count);
    for (uint32_t node = HR_CALL_ROOT + 1; node < tree->node_count; node++) {
        uint32_t callee = tree->nodes[node].callee;
        const struct hr_node_time *time = &tree->times[node];
        hr_add_call_time(&sums[callee].time.self, &time->self);
        if (tree->nodes[node].recurs || !(hr_call_weight_s(&time->inclusive) > 0))
            continue;
        hr_add_call_time(&sums[callee].time.inclusive, &time->inclusive);
        if (sums[callee].paths++ == 0 ||
            time->inclusive.useful_s > tree->times[busiest[callee]].inclusive.useful_s)
            busiest[callee] = node;
    }
    for (size_t i = 0; i < count; i++)
        sums[i].user = nearest_user_code(tree, busiest[i]);
    return sums;
}

const struct hr_callee_time *hr_callee_times_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "callee times", sum_by_callee, g_free);
}

static void add_part(GArray **parts, uint32_t id, double time_s) {
    if (!*parts)
        *parts = g_array_new(false, false, sizeof(struct hr_name_part));
    for (guint i = 0; i < (*parts)->len; i++)
        if (g_array_index(*parts, struct hr_name_part, i).id == id) {
            g_array_index(*parts, struct hr_name_part, i).share += time_s;
            return;
        }
    struct hr_name_part part = {id, time_s};
    g_array_append_val(*parts, part);
}

/* The tree also folds what a runtime calls in other libraries, which keeps its own row here. */
static bool stands_for(const struct hr_routine *shown, const struct hr_routine *routine) {
    return shown->library == routine->library ||
           (shown->category == HR_CATEGORY_MPI && routine->category == HR_CATEGORY_MPI);
}

/* Nameless code that several functions lead to is divided among them as its paths are. */
static void share_out_nameless_code(const struct hr_call_tree *tree, const struct hr_run_rank *rank,
                                    GArray **parts) {
    const struct hr_catalogue *catalogue = tree->callees.catalogue;
    size_t count = 0;
    g_autofree struct hr_context *contexts = hr_contexts_of(tree, rank, &count);
    g_autofree struct hr_path_time *rows = hr_path_times_of(tree, rank, &count);
    for (size_t i = 0; i < count; i++) {
        const struct hr_context *leaf = &contexts[rows[i].context];
        if (rows[i].activity == HR_IS_BLOCKED || !(rows[i].time_s > 0) || !leaf->module)
            continue;
        const struct hr_routine *routine = hr_routine_at(catalogue, leaf->module, leaf->offset);
        uint32_t id = (uint32_t)(routine - catalogue->routines);
        if (!hr_callee_at(&tree->callees, id)->nameless)
            continue;
        const struct hr_call_node *node = &tree->nodes[hr_place_of_time(tree, &rows[i]).node];
        add_part(&parts[id], stands_for(node->routine, routine) ? node->callee : id,
                 rows[i].time_s);
    }
}

static void turn_into_shares(GArray *parts) {
    double sum_s = 0;
    for (guint i = 0; i < parts->len; i++)
        sum_s += g_array_index(parts, struct hr_name_part, i).share;
    for (guint i = 0; i < parts->len; i++)
        g_array_index(parts, struct hr_name_part, i).share /= sum_s;
}

static void *name_functions(const struct hr_run_model *run) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    size_t count = tree->callees.all->len;
    g_autofree struct hr_row_name *names = g_new0(struct hr_row_name, count);
    g_autofree GArray **parts = g_new0(GArray *, count);
    for (size_t i = 0; i < run->rank_count; i++)
        share_out_nameless_code(tree, &run->ranks[i], parts);
    const struct hr_callee_time *times = hr_callee_times_of(run);
    for (uint32_t id = 0; id < count; id++) {
        const struct hr_callee *callee = hr_callee_at(&tree->callees, id);
        if (callee->shown_as != id)
            add_part(&parts[id], callee->shown_as, 1);
        if (parts[id])
            turn_into_shares(parts[id]);
        bool needs_row =
            callee->kind == HR_CALLEE_MPI ||
            (callee->kind == HR_CALLEE_CODE && callee->routine->category != HR_CATEGORY_MPI);
        names[id] =
            (struct hr_row_name){callee->routine, parts[id],
                                 needs_row ? hr_call_weight_s(&times[id].time.inclusive) : 0};
    }
    struct hr_functions *functions = hr_new_functions(run, names, count);
    for (size_t id = 0; id < count; id++)
        if (parts[id])
            g_array_unref(parts[id]);
    return functions;
}

const struct hr_functions *hr_named_functions_of(const struct hr_run_model *run) {
    return hr_call_tree_of(run)->missing
               ? hr_functions_of(run)
               : hr_run_cached(run, "named functions", name_functions, hr_free_functions);
}

/* Rare paths lose their last frames, and those of runtimes are left out, so a function's samples
 * may show more than its paths do. */
double hr_inclusive_coverage(const struct hr_run_model *run, const struct hr_function_time *row) {
    double all_s = hr_call_tree_of(run)->times[HR_CALL_ROOT].inclusive.cpu_s;
    return all_s > 0 ? fmin(fmax(hr_callee_times_of(run)[row->id].time.inclusive.cpu_s / all_s,
                                 row->coverage),
                            1)
                     : NAN;
}
