/* The call paths of all ranks as one tree by function, as a user thinks of them. docs/calls.md has
 * the rules. Whoever uses it must have read HR_READ_PATHS. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_CALL_TREE_H
#define HR_POSTPROC_ANALYSIS_PATHS_CALL_TREE_H

#include "postproc/analysis/paths/callees.h"

/* A node is known by its index, and comes after its parent. The root is above `main` and the start
 * routines. It is nobody's child or sibling, so its index also ends those lists. */
enum { HR_CALL_ROOT = 0 };

struct hr_call_node {
    const struct hr_routine *routine; /* Never NULL: an MPI function or a marker has one too. */
    enum hr_callee_kind kind;
    uint32_t callee; /* The same for all nodes of one function: an id in the tree's `callees`. */
    uint32_t parent;
    uint32_t depth;                     /* 0 for the root. */
    uint32_t first_child, next_sibling; /* Only those with time, and the longest first. */
    bool recurs;                        /* An ancestor is the same function. */
    bool cut;                           /* It is a marker of unknown callers, or beneath one. */
    /* A Python library's decorator, or nameless code that it calls: the function comes further in.
     */
    bool is_decorator;
};

/* Summed over threads. */
struct hr_call_time {
    int64_t samples;
    double cpu_s;     /* Sampled, in any state. */
    double blocked_s; /* Sampled, off the CPU and outside MPI, on counted threads. */
    double mpi_s;     /* Wall time inside MPI calls. Only an MPI function has it as its own. */
    /* The part of the first two times that is no wait for ranks or threads, nor the sleep of a
     * library's own thread. */
    double useful_s;
};

/* For ranking. MPI time overlaps the other two, as a rank spins or sleeps inside MPI. */
static inline double hr_call_weight_s(const struct hr_call_time *time) {
    return MAX(time->cpu_s + time->blocked_s, time->mpi_s);
}

struct hr_node_time {
    struct hr_call_time self, inclusive;
};

struct hr_call_tree {
    const struct hr_run_model *run;
    const char *missing; /* Why there are no paths, or NULL. Then the root is the only node. */
    const struct hr_call_node *nodes;
    size_t node_count;
    struct hr_node_time *times; /* For each node, over all ranks. */
    double complete;            /* Share of sampled CPU time whose path is not cut; or NaN. */
    double complete_blocked;    /* The same of blocked time. */
    struct hr_callees callees;
    struct hr_descent *descent; /* Private. */
};

/* Computed on first use, in time linear in the rows, and freed with the run. */
const struct hr_call_tree *hr_call_tree_of(const struct hr_run_model *run);

/* Where a path ends, and its nearest frame in user code. */
struct hr_path_place {
    uint32_t node;
    const struct hr_routine *user;      /* NULL if the path has no such frame. */
    const struct hr_location *location; /* Of that frame, or NULL. */
    const char *file;                   /* "" if unknown. */
    int line;                           /* 0 if unknown. */
    /* Tells OpenMP regions apart by the path of their outermost fork; 0 outside them. */
    uint32_t region;
};

/* For a row of /path_times, whose state tells what a thread does inside the OpenMP runtime. */
struct hr_path_place hr_place_of_time(const struct hr_call_tree *tree,
                                      const struct hr_path_time *time);
/* For a context that another table refers to. */
struct hr_path_place hr_place_of_context(const struct hr_call_tree *tree, int32_t rank,
                                         int32_t context);

/* The library function that the nearest user code calls on the way to a node, which is the one that
 * its author knows. It is the node itself in user code, or if the path has none. */
uint32_t hr_library_entry(const struct hr_call_tree *tree, uint32_t node);

static inline bool hr_is_user_node(const struct hr_call_node *node) {
    return node->routine->category == HR_CATEGORY_USER;
}

/* "main;solve;dot". The caller frees it. */
char *hr_call_path_text(const struct hr_call_tree *tree, uint32_t node);

/* Some columns of a row of /mpi_sites. */
struct hr_call_site {
    int32_t rank, thread, function;
    uint64_t module, offset;
    double time_s, transfer_s;
};

/* The part of a call site's exact time that one path has, on one rank. */
struct hr_mpi_path_time {
    struct hr_call_site site; /* One of that rank's rows for the site. */
    uint32_t node;            /* The MPI function, beneath its caller. */
    double time_s;
    int32_t context; /* Its row among the rank's, or -1 if only the site is known. */
};

/* These give arrays that the caller frees, in time linear in that rank's rows. */

/* They sum to the rank's time in /mpi_sites. */
struct hr_mpi_path_time *hr_mpi_path_times(const struct hr_call_tree *tree,
                                           const struct hr_run_rank *rank, size_t *count);

struct hr_self_time {
    uint32_t node;
    struct hr_call_time time;
};
/* struct hr_self_time, once for each node that has time of its own on that rank, by index. */
GArray *hr_self_times(const struct hr_call_tree *tree, const struct hr_run_rank *rank);

/* As the tree's `times`, for one rank. The caller frees it. */
struct hr_node_time *hr_node_times(const struct hr_call_tree *tree, const struct hr_run_rank *rank);

#endif
