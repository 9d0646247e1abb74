/* Where threads ran, and what was wrong with that. docs/functions.md has the definitions. Unknown
 * is NaN or -1. */
#ifndef HR_POSTPROC_ANALYSIS_MACHINE_PLACEMENT_H
#define HR_POSTPROC_ANALYSIS_MACHINE_PLACEMENT_H

#include "postproc/analysis/machine/topology.h"

/* A thread's sampled time on one PU. */
struct hr_pu_time {
    const struct hr_thread_placement *thread;
    const struct hr_topology_pu *pu; /* NULL if the node's topology lacks it. */
    int32_t os_index;
    double cpu_s;
};

struct hr_thread_placement {
    const struct hr_run_thread *thread;
    const struct hr_pu_set *binding; /* NULL if unknown. */
    double cpu_s;                    /* Sampled. */
    double stability;                /* Share of that on its most used PU. */
    struct hr_pu_time *pu_times;     /* In the tree order of their PUs. */
    size_t pu_time_count;
};

struct hr_node_placement {
    const char *host;
    const struct hr_node *row;          /* NULL if no rank described it, */
    const struct hr_topology *topology; /* and then these are NULL too. */
    const struct hr_pu_set *allowed;    /* NULL if unknown. */
    GPtrArray *threads;                 /* struct hr_thread_placement, by rank and slot. */
    double cpu_s;
    double children_cpu_s;
    int cores_used; /* Those with more than a trace of load. */
    int cores_free; /* The other allowed ones. */
};

enum hr_misplacement_kind {
    HR_SHARED_CORE,    /* Busy threads share a core while others are free. */
    HR_OVERSUBSCRIBED, /* They share a PU, and no core is free. */
    HR_DISPLACED,      /* They waited for a PU that no other thread of the job kept busy. */
    HR_CROWDED_OUT,    /* The same, while the job's own child processes ran on the node. */
    HR_THROTTLED,      /* The same, while a cgroup's quota held the job back. */
    HR_UNBOUND,        /* They may run on more than one core. */
    HR_SPANS_NUMA,     /* A rank ran in several NUMA domains. */
    HR_MISPLACEMENT_COUNT
};

struct hr_misplacement {
    enum hr_misplacement_kind kind;
    const char *key; /* "shared_core" and so on. */
    const char *title, *advice;
    char *evidence; /* Whole sentences. */
    size_t threads;
    double cost_s;       /* The longest that one of them was runnable but not running, or NaN. */
    double remote_share; /* For HR_SPANS_NUMA, of one rank's time outside its main domain. */
    /* Where the run's waits for a core have other causes too: the most that mending this one can
     * gain, and how much those would still slow the run. See hr_cost_of_problem. */
    double most_speedup, slowdown_left;
};

struct hr_placement {
    struct hr_thread_placement *threads; /* Parallel to the run's. */
    struct hr_node_placement *nodes;     /* Parallel to the run's `hosts`. */
    size_t node_count;
    struct hr_pu_time *pu_times;
    struct hr_misplacement problems[HR_MISPLACEMENT_COUNT]; /* Those found, in the enum's order. */
    size_t problem_count;

    double cpu_s;
    double stability;   /* Of counted threads, weighted by their time. */
    int64_t migrations; /* Of counted threads. */
    size_t cores_used, cores_free;
    const char *missing; /* Why it is unknown where threads ran, or NULL. */
};

/* Computed on first use and freed with the run. */
const struct hr_placement *hr_placement_of(const struct hr_run_model *run);

/* For qsort: in tree order with unknown PUs last, and then by thread. */
int hr_compare_pu_times(const void *left, const void *right);

#endif
