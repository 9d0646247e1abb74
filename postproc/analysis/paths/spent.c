#include "postproc/analysis/paths/spent.h"

#include "postproc/analysis/paths/times.h"

bool hr_node_waits(const struct hr_call_node *node) {
    return node->kind == HR_CALLEE_MPI || node->kind == HR_CALLEE_OPENMP_WAIT ||
           node->kind == HR_CALLEE_OPENMP_LOCK || node->kind == HR_CALLEE_OPENMP_IDLE ||
           node->routine->category == HR_CATEGORY_PTHREAD;
}

/* The outermost wait that leads to the node without passing user code, or else the node. */
static uint32_t owner_of(const struct hr_call_tree *tree, uint32_t node) {
    uint32_t owner = node;
    for (; node != HR_CALL_ROOT && tree->nodes[node].routine->category != HR_CATEGORY_USER;
         node = tree->nodes[node].parent)
        owner = hr_node_waits(&tree->nodes[node]) ? node : owner;
    return owner;
}

/* A library's helper thread may sleep through the whole run, which costs nobody any time. */
static bool is_spent(const struct hr_run_rank *rank, const struct hr_path_time *row) {
    return row->state != HR_MPI && row->time_s > 0 &&
           (row->activity != HR_IS_BLOCKED || row->thread < 0 ||
            rank->threads[row->thread].counted);
}

GArray *hr_spent_times(const struct hr_call_tree *tree, const struct hr_run_rank *rank) {
    GArray *list = g_array_new(false, false, sizeof(struct hr_spent_time));
    size_t count = 0;
    g_autofree struct hr_path_time *rows = hr_path_times_of(tree, rank, &count);
    for (size_t i = 0; i < count; i++) {
        if (!is_spent(rank, &rows[i]))
            continue;
        struct hr_spent_time spent = {owner_of(tree, hr_place_of_time(tree, &rows[i]).node),
                                      rows[i].thread, rows[i].time_s, (double)rows[i].samples};
        g_array_append_val(list, spent);
    }
    size_t call_count = 0;
    g_autofree struct hr_mpi_path_time *calls = hr_mpi_path_times(tree, rank, &call_count);
    for (size_t i = 0; i < call_count; i++) {
        const struct hr_mpi_path_time *call = &calls[i];
        struct hr_spent_time spent = {call->node, call->site.thread, call->time_s,
                                      call->time_s / tree->run->info->sample_period_s};
        g_array_append_val(list, spent);
    }
    return list;
}
