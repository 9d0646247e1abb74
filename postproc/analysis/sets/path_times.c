#include "postproc/analysis/sets/path_times.h"

#include "postproc/analysis/paths/spent.h"

#include <math.h>

/* A path is tiny below both of these shares. */
#define TINY_IN_ALL 1e-4
#define TINY_ON_A_THREAD 1e-2

/* A node's time on the thread that was last seen in it. */
struct thread_sum {
    size_t thread; /* Counted through all ranks, from 1. */
    double time_s;
};

static int by_thread(const void *left, const void *right) {
    const struct hr_spent_time *a = left, *b = right;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

bool hr_waits_for_lock(enum hr_callee_kind kind, const char *name) {
    return kind == HR_CALLEE_OPENMP_LOCK || strstr(name, "pthread_mutex_") ||
           strstr(name, "pthread_rwlock_") || strstr(name, "pthread_spin_");
}

static void add_on_thread(const struct hr_spent_time *spent, size_t thread, struct thread_sum *last,
                          struct hr_path_sum *sum) {
    sum->time_s += spent->time_s;
    sum->samples += spent->samples;
    if (last->thread != thread)
        *last = (struct thread_sum){thread, 0};
    /* A row of several threads is no one thread's. */
    last->time_s += spent->thread < 0 ? 0 : spent->time_s;
    sum->critical_s = fmax(sum->critical_s, last->time_s);
}

static void add_work(const struct hr_call_tree *tree, const struct hr_spent_time *spent,
                     size_t thread, struct thread_sum *threads, struct hr_path_sum *sums) {
    for (uint32_t node = spent->node;; node = tree->nodes[node].parent) {
        if (!hr_node_waits(&tree->nodes[node]))
            add_on_thread(spent, thread, &threads[node], &sums[node]);
        if (node == HR_CALL_ROOT)
            return;
    }
}

static void drop_tiny_paths(const struct hr_call_tree *tree, struct hr_path_sum *sums) {
    for (size_t node = tree->node_count; node-- > HR_CALL_ROOT + 1;)
        sums[tree->nodes[node].parent].with_waits_s += sums[node].with_waits_s;
    for (size_t node = tree->node_count; node-- > HR_CALL_ROOT + 1;) {
        struct hr_path_sum *own = &sums[node], *caller = &sums[tree->nodes[node].parent];
        own->is_kept |= own->with_waits_s > TINY_IN_ALL * sums[HR_CALL_ROOT].with_waits_s ||
                        own->critical_s > TINY_ON_A_THREAD * tree->run->elapsed_s;
        caller->is_kept |= own->is_kept;
        caller->self_s += own->is_kept ? 0 : own->self_s;
    }
}

struct hr_path_sum *hr_sum_paths(const struct hr_call_tree *tree) {
    const struct hr_run_model *run = tree->run;
    struct hr_path_sum *sums = g_new0(struct hr_path_sum, tree->node_count);
    g_autofree struct thread_sum *threads = g_new0(struct thread_sum, tree->node_count);
    size_t thread = 0;
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        g_autoptr(GArray) list = hr_spent_times(tree, &run->ranks[rank]);
        g_array_sort(list, by_thread);
        const struct hr_spent_time *spent = (void *)list->data;
        for (guint i = 0; i < list->len; i++) {
            struct hr_path_sum *sum = &sums[spent[i].node];
            thread += i == 0 || spent[i].thread != spent[i - 1].thread;
            sum->self_s += spent[i].time_s;
            sum->with_waits_s += spent[i].time_s;
            const struct hr_call_node *node = &tree->nodes[spent[i].node];
            if (!hr_node_waits(node)) {
                add_work(tree, &spent[i], thread, threads, sums);
            } else if (hr_waits_for_lock(node->kind, node->routine->name)) {
                add_on_thread(&spent[i], thread, &threads[spent[i].node], sum);
            } else {
                sum->time_s += spent[i].time_s;
                sum->samples += spent[i].samples;
                sum->critical_s += spent[i].time_s / (double)run->rank_count;
            }
        }
    }
    drop_tiny_paths(tree, sums);
    return sums;
}
