#include "postproc/analysis/machine/placement.h"

#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/machine/misplacement.h"
#include "postproc/analysis/run/rows.h"

#include <math.h>

static const struct hr_pu_set *known_set(const struct hr_topology *topology, const char *list) {
    const struct hr_pu_set *set = topology ? hr_pu_set(topology, list) : NULL;
    return set && set->counts[HR_LEVEL_PU] > 0 ? set : NULL;
}

static void list_nodes(const struct hr_run_model *run, struct hr_placement *placement) {
    placement->node_count = run->hosts->len;
    placement->nodes = g_new(struct hr_node_placement, placement->node_count);
    for (size_t i = 0; i < placement->node_count; i++)
        placement->nodes[i] = (struct hr_node_placement){.host = run->hosts->pdata[i],
                                                         .threads = g_ptr_array_new(),
                                                         .cores_used = -1,
                                                         .cores_free = -1};
    for (size_t i = 0; i < run->rank_count; i++)
        placement->nodes[run->ranks[i].node].children_cpu_s += run->ranks[i].row->children_cpu_s;
    HR_EACH(row, &run->profile, nodes) {
        struct hr_node_placement *node = &placement->nodes[hr_run_rank(run, row->rank)->node];
        node->row = row;
        node->topology = hr_topology_of(run, row->machine);
        node->allowed = known_set(node->topology, row->allowed);
    }
}

static struct hr_thread_placement *thread_of(const struct hr_run_model *run,
                                             const struct hr_placement *placement,
                                             const struct hr_thread_pu *row) {
    return &placement->threads[hr_run_thread(run, row->rank, row->thread) - run->threads];
}

static void list_pu_times(const struct hr_run_model *run, struct hr_placement *placement) {
    HR_SCAN(row, run, thread_pus)
        thread_of(run, placement, row)->pu_time_count++;
    struct hr_pu_time *next = placement->pu_times =
        g_new(struct hr_pu_time, run->profile.thread_pus.count + 1);
    for (size_t i = 0; i < run->thread_count; i++) {
        placement->threads[i].pu_times = next;
        next += placement->threads[i].pu_time_count;
        placement->threads[i].pu_time_count = 0;
    }
    HR_SCAN(row, run, thread_pus) {
        struct hr_thread_placement *thread = thread_of(run, placement, row);
        const struct hr_topology *topology =
            placement->nodes[hr_run_rank(run, row->rank)->node].topology;
        if (thread->pu_times && row->cpu_s > 0)
            thread->pu_times[thread->pu_time_count++] = (struct hr_pu_time){
                thread, topology ? hr_topology_pu(topology, row->pu) : NULL, row->pu, row->cpu_s};
    }
}

int hr_compare_pu_times(const void *left, const void *right) {
    const struct hr_pu_time *a = left, *b = right;
    if (a->pu != b->pu)
        return !b->pu || (a->pu && a->pu < b->pu) ? -1 : 1;
    if (a->os_index != b->os_index)
        return a->os_index < b->os_index ? -1 : 1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

static void place_thread(const struct hr_run_thread *of_run, struct hr_node_placement *node,
                         struct hr_thread_placement *thread) {
    thread->thread = of_run;
    thread->binding = known_set(node->topology, hr_row_of(of_run).binding);
    qsort(thread->pu_times, thread->pu_time_count, sizeof *thread->pu_times, hr_compare_pu_times);
    double longest_s = 0;
    for (size_t i = 0; i < thread->pu_time_count; i++) {
        thread->cpu_s += thread->pu_times[i].cpu_s;
        longest_s = fmax(longest_s, thread->pu_times[i].cpu_s);
    }
    thread->stability = longest_s / thread->cpu_s;
    node->cpu_s += thread->cpu_s;
    g_ptr_array_add(node->threads, thread);
}

static void sum_threads(const struct hr_run_model *run, struct hr_placement *placement) {
    double counted_s = 0, stable_s = 0, migrations = 0;
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_thread_placement *thread = &placement->threads[i];
        placement->cpu_s += thread->cpu_s;
        if (!thread->thread->counted)
            continue;
        counted_s += thread->cpu_s;
        stable_s += thread->cpu_s > 0 ? thread->cpu_s * thread->stability : 0;
        int64_t moves = hr_row_of(thread->thread).migrations;
        migrations += moves < 0 ? NAN : (double)moves;
    }
    placement->stability = stable_s / counted_s;
    placement->migrations = migrations < 0x1p63 ? (int64_t)migrations : -1;
}

static void *analyse(const struct hr_run_model *run) {
    struct hr_placement *placement = g_new0(struct hr_placement, 1);
    placement->threads = g_new0(struct hr_thread_placement, run->thread_count);
    list_nodes(run, placement);
    list_pu_times(run, placement);
    for (size_t i = 0; i < run->thread_count; i++)
        place_thread(&run->threads[i], &placement->nodes[run->threads[i].rank->node],
                     &placement->threads[i]);
    sum_threads(run, placement);
    if (placement->cpu_s <= 0)
        placement->missing = hr_why_no_samples(run);
    hr_judge_placement(run, placement);
    return placement;
}

static void free_placement(void *data) {
    struct hr_placement *placement = data;
    for (size_t i = 0; i < placement->node_count; i++)
        g_ptr_array_unref(placement->nodes[i].threads);
    for (size_t i = 0; i < placement->problem_count; i++)
        g_free(placement->problems[i].evidence);
    g_free(placement->nodes);
    g_free(placement->threads);
    g_free(placement->pu_times);
    g_free(placement);
}

const struct hr_placement *hr_placement_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "placement", analyse, free_placement);
}
