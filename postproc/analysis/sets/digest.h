/* The figures of one run that are averaged over repeats or set against other runs. Only these are
 * kept, so that a set of large profiles needs the memory of one. Unknown is NaN. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_DIGEST_H
#define HR_POSTPROC_ANALYSIS_SETS_DIGEST_H

#include "postproc/analysis/memory/faults.h"
#include "postproc/analysis/paths/callees.h"
#include "postproc/analysis/run/run.h"
#include "postproc/analysis/threads/split.h"
#include "runtime/format/categories.h"

enum hr_run_figure {
    HR_RUN_ELAPSED_S,
    HR_RUN_TOTAL_S,
    HR_RUN_USEFUL_S,
    HR_RUN_INSTRUCTIONS,   /* In useful time. */
    HR_RUN_CYCLES,         /* In useful time. */
    HR_RUN_FREE_USEFUL_S,  /* As on free cores. */
    HR_RUN_FREE_ELAPSED_S, /* As on free cores. */
    HR_RUN_FREE_EFFICIENCY,
    HR_RUN_CHILDREN_CPU_S,
    HR_RUN_GPU_WAIT_S, /* On the thread that waits longest. */
    HR_RUN_PROFILED_S,
    HR_RUN_SAMPLE_WEIGHT_S, /* As in the run's model if samples thinned out, else 0. */
    HR_RUN_USER_CODE,
    HR_RUN_CPU_S,      /* Sampled. */
    HR_RUN_PEAK_BYTES, /* This and the next are of the worst rank. */
    HR_RUN_GROWTH_BYTES_PER_S,
    HR_RUN_FILES_S, /* In calls on files, on a CPU or blocked. */
    HR_RUN_FUTEX_S,
    HR_RUN_POLLING_S,
    HR_RUN_PARTS_S, /* Of useful time. */
    HR_RUN_MEMORY_COSTS_S = HR_RUN_PARTS_S + HR_PART_COUNT,
    HR_RUN_EFFICIENCIES = HR_RUN_MEMORY_COSTS_S + HR_MEMORY_COST_COUNT,
    HR_RUN_SPEEDUPS = HR_RUN_EFFICIENCIES + HR_EFFICIENCY_COUNT,
    HR_RUN_CATEGORY_S = HR_RUN_SPEEDUPS + HR_SPEEDUP_COUNT,
    HR_RUN_FIGURE_COUNT = HR_RUN_CATEGORY_S + HR_CATEGORY_COUNT
};

enum hr_part_kind {
    HR_PROGRAM,
    HR_FUNCTION,
    HR_LIBRARY,
    HR_REGION,
    HR_MPI_CALL,
    HR_CALL_PATH,
    HR_PART_KINDS
};

enum hr_part_figure {
    /* These are 0 in a run that could have seen the part and did not. */
    HR_PART_CPU_S,  /* For a call path, as `time_s` in path_times.h. */
    HR_PART_SELF_S, /* Of a call path. */
    HR_PART_SAMPLES,
    HR_PART_COVERAGE,
    HR_PART_WALL_S,
    /* Of the busiest thread for a function, the slowest rank for a region, the mean rank for MPI.
     */
    HR_PART_CRITICAL_S,
    /* These are unknown there. */
    HR_PART_SIZE_BYTES,
    HR_PART_THREADS,
    HR_PART_GFLOPS,
    HR_PART_COVERAGE_DEVIATION,
    HR_PART_TIME_DEVIATION_S,
    HR_PART_FIGURE_COUNT
};

/* The name of the region that holds the rest of a run. */
#define HR_OUTSIDE_REGIONS "(outside parallel regions)"

/* Something that takes time. Its key is the same in every build. The strings are interned. */
struct hr_program_part {
    enum hr_part_kind kind;
    const char *key, *name;
    const char *module; /* NULL where there is none. */
    uint64_t offset;    /* Of a function in its module, or 0. */
    bool is_waiting;    /* In MPI, OpenMP or pthreads, where time is a symptom and not a cause. */
    double figures[HR_PART_FIGURE_COUNT];
    struct {
        const char *caller_key;   /* Of the path without its last function; NULL for the root. */
        const char *function_key; /* The same wherever that function is called. */
        uint32_t depth;
        enum hr_callee_kind kind;
        enum hr_category category;
    } call; /* Of a call path, whose name is that of its last function. */
};

enum hr_inlining_state {
    HR_INLINING_NONE,    /* No inlined function was seen, or no function at all. */
    HR_INLINING_UNKNOWN, /* The profile is old, or its code had no debug information. */
    HR_INLINING_APART,   /* Inlined functions have parts of their own. */
    HR_INLINING_MERGED,  /* They count for their callers, though the profile knows them. */
};

/* The strings are interned. */
struct hr_digest {
    const char *path;
    const char *counts;           /* The count profile that is joined to it, or NULL. */
    const char *subfolder;        /* Below the folder that the user named; "" for none. */
    const char *program;          /* Its file name. */
    const char *command, *name;   /* "" if unknown. */
    const char *build_id;         /* Of the program; "" if unknown. */
    const char *failure, *reason; /* NULL, or a status of store/failure.h and its cause. */

    bool has_profile;   /* Without one, nothing below is set. */
    int ranks, threads; /* Threads of all ranks. */
    bool uses_mpi;
    enum hr_inlining_state inlining;
    int threads_asked; /* OMP_NUM_THREADS, or 0. */
    const char *unknown_because, *no_samples_because, *no_paths_because;
    GHashTable *settings; /* As hr_recorded_settings gives them. */
    double figures[HR_RUN_FIGURE_COUNT];
    GHashTable *parts[HR_PART_KINDS]; /* Key to struct hr_program_part; NULL if not measured. */
};

/* Loads a profile, and joins the count profile `counts` to it unless that is NULL. */
struct hr_run_model *hr_load_with_counts(const char *path, const char *counts, bool merges_inlining,
                                         struct hr_error *error);

struct hr_digest *hr_digest_new(const struct hr_run_model *run);
void hr_digest_free(void *digest);

/* "2x4" for 2 ranks of 4 threads, or "2r7t" for 7 threads in all. Interned. */
const char *hr_layout_name(const struct hr_digest *digest);

/* Sets the ranks and threads of `asked` to those that a sweep asked for, by the name that it gave
 * the run. False, and 0, for other names. */
bool hr_read_sweep_name(const struct hr_digest *run, struct hr_digest *asked);

#endif
