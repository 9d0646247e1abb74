/* The rows of /path_times, scaled so that they sum to the parts of each thread's useful time. A
 * *stay* is such a row in a system call, or blocked. These need HR_READ_SAMPLES and HR_READ_PATHS.
 */
#ifndef HR_POSTPROC_ANALYSIS_SYSTEM_STAYS_H
#define HR_POSTPROC_ANALYSIS_SYSTEM_STAYS_H

#include "postproc/analysis/paths/call_tree.h"
#include "postproc/analysis/system/file_names.h"
#include "postproc/analysis/threads/split.h"

struct hr_stay {
    struct hr_path_time row;
    const struct hr_run_rank *rank;
    const struct hr_run_thread *thread; /* NULL where the row stands for several. */
    const struct hr_system_call *call;  /* NULL if it has no name, or is a page fault. */
    const struct hr_file *file;         /* These two are NULL without a file. */
    const struct hr_file_name *name;
    bool counted; /* It enters the efficiencies and the split. */
    double time_s;
};

struct hr_stays {
    hr_packed *all;              /* struct hr_stay */
    struct hr_split *node_parts; /* For each node of the call tree, its own useful time. */
    double *unseen_s;            /* For each thread, blocked useful time that no look explains. */
    struct hr_pooled *pools;     /* Private, like the next. */
    hr_packed *fits;
};

/* Computed on first use and freed with the run. */
const struct hr_stays *hr_stays_of(const struct hr_run_model *run);

/* `stay` is void after its turn of the loop. */
#define HR_EACH_STAY(stay, run) HR_PACKED_SCAN(struct hr_stay, stay, hr_stays_of(run)->all)

static inline bool hr_is_blocked(const struct hr_stay *stay) {
    return stay->row.activity == HR_IS_BLOCKED;
}

static inline bool hr_waits_for_page(const struct hr_stay *stay) {
    return hr_is_blocked(stay) && stay->row.system_call < 0;
}

static inline enum hr_call_family hr_family_of(const struct hr_stay *stay) {
    return stay->call ? (enum hr_call_family)stay->call->family : HR_CALL_OTHER;
}

/* Any row in useful time, also of instructions or page faults, without its call and file. */
struct hr_stay hr_stay_of_row(const struct hr_run_model *run, const struct hr_run_rank *rank,
                              const struct hr_path_time *row);

/* Adds `seconds` of a stay in useful time to its threads, in an array parallel to the run's. */
void hr_add_to_threads(const struct hr_run_model *run, const struct hr_stay *stay, double seconds,
                       double *thread_s);

/* As hr_place_of_time, but past the templates of a standard library and inlined headers too. */
struct hr_path_place hr_place_of_stay(const struct hr_run_model *run, const struct hr_stay *stay);

/* Why it is unknown where some threads were blocked, or NULL. */
const char *hr_why_no_looks(const struct hr_run_model *run);

#endif
