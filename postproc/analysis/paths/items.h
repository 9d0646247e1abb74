/* One rank's time as the model of worth takes it: by stretch, region, thread and node, and scaled
 * from samples to the threads' exact states. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_ITEMS_H
#define HR_POSTPROC_ANALYSIS_PATHS_ITEMS_H

#include "postproc/analysis/paths/order.h"

/* In place of a thread's slot. */
enum {
    HR_SEVERAL_THREADS = -1, /* As in /path_times. */
    HR_MAIN_WAITS = -2,      /* The main thread's, for other threads. */
    HR_MAIN_OVERHEAD = -3,   /* Its forks, joins and scheduling. */
};

/* That of a thread is useful time, or the transfers of an MPI call. */
struct hr_item_of_work {
    uint32_t stretch, region, node;
    int32_t thread;
    double time_s;
};

struct hr_rank_items {
    GArray *items; /* Sorted by stretch, region and thread. */
    /* The main thread's waits for threads and its overhead that samples missed, as it slept. */
    double unseen_waits_s;
    double unseen_work_s;                /* Likewise of its useful time. */
    double mpi_wait_s[HR_MAX_STRETCHES]; /* Its waits for other ranks. */
};

/* `timed` is that rank of the run whose states count. The caller frees `items`. */
struct hr_rank_items hr_list_items(const struct hr_call_tree *tree, const struct hr_run_rank *rank,
                                   const struct hr_run_rank *timed, const struct hr_order *order);

/* All that a rank waits for the others, with calls that have no path and its wait at the end. */
double hr_rank_wait_s(const struct hr_run_rank *rank);

/* What one sample stands for. */
double hr_sample_s(const struct hr_call_tree *tree);

static inline double hr_ratio_or_0(double part, double whole) {
    return part > 0 && whole > 0 ? part / whole : 0;
}

#endif
