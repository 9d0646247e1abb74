/* Where the sampled CPU time went: by function, library and category. docs/functions.md has the
 * definitions. Unknown is NaN or -1. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_FUNCTIONS_H
#define HR_POSTPROC_ANALYSIS_CODE_FUNCTIONS_H

#include "postproc/analysis/code/catalogue.h"
#include "postproc/analysis/run/run.h"

/* How far the slowest of several ranks or threads is above their mean, in useful CPU time. */
struct hr_excess {
    double seconds;
    int rank, thread;  /* The slowest; -1 if there is no excess. */
    bool beyond_noise; /* More than the chance in sampling explains. */
};

struct hr_function_time {
    const struct hr_routine *routine; /* Its name, module, file, size and category. */
    uint32_t id;                      /* Its index in the catalogue, or among the names given. */
    double rank_by_s;                 /* As in struct hr_row_name. */
    int64_t samples;
    double cpu_s, useful_s; /* Summed over threads, without callees. */
    double system_s;        /* The part of cpu_s in page faults and system calls. */
    double coverage;
    /* In its machine code: with what was inlined into it, and without its own inlined copies. This
     * is what exact counts are divided by. */
    double compiled_s;
    int64_t compiled_samples;
    double wall_s;       /* coverage * profiled_s */
    double max_thread_s; /* On the thread that spent most in it. */
    int threads;         /* Those with a sample in it. */
    double coverage_deviation, time_deviation_s;
    double gflops, ipc;            /* Estimates, from counters read at each sample. */
    struct hr_excess over_ranks;   /* A rank's time is that of its busiest thread. */
    struct hr_excess over_threads; /* Within the rank where it is largest. */
    int64_t calls;                 /* Exact, from /calls. */
    double flops;                  /* Exact, from a count profile. */
    double call_s;                 /* CPU time for each call. */
};

struct hr_library_time {
    const struct hr_library *library;
    int64_t samples;
    double cpu_s, coverage;
};

struct hr_location_time {
    double cpu_s;
    double kernel_s; /* The part in page faults and system calls. */
    double exact_s;  /* Less what was folded into a function's first address. */
    int64_t exact_samples;
};

struct hr_functions {
    const struct hr_catalogue *catalogue;
    struct hr_function_time *rows; /* Those with samples or calls, by falling time. */
    size_t count;
    struct hr_library_time *libraries; /* Those with samples, by falling time. */
    size_t library_count;
    struct hr_location_time *locations; /* Parallel to /locations. */
    /* Library code that runs inside an MPI call or an OpenMP wait counts as MPI or OpenMP here. */
    double category_s[HR_CATEGORY_COUNT];

    int64_t samples;
    double cpu_s;        /* Sampled, over all threads. */
    double profiled_s;   /* On the thread that has most. */
    double user_code;    /* Share of cpu_s. */
    const char *missing; /* Why there are no samples and how to get them, or NULL. */
};

/* Whether the time is the kernel's, which the sample's instruction had only entered. */
static inline bool hr_is_in_kernel(const struct hr_sample *sample) {
    return sample->activity == HR_FAULTS || sample->activity == HR_CALLS_SYSTEM;
}

extern const char *const hr_category_keys[HR_CATEGORY_COUNT];   /* "user", "mpi", ... */
extern const char *const hr_category_titles[HR_CATEGORY_COUNT]; /* "User code", "MPI", ... */

/* Computed on first use, in time linear in the samples, and freed with the run. */
const struct hr_functions *hr_functions_of(const struct hr_run_model *run);

struct hr_name_part {
    uint32_t id;
    double share;
};

struct hr_row_name {
    const struct hr_routine *routine;
    GArray *parts; /* struct hr_name_part: the names that its samples go to. NULL for itself. */
    /* Above 0, it has a row even without samples. It orders rows that have the same time. */
    double rank_by_s;
};

/* The same under other names, of which the first are the catalogue's routines. */
struct hr_functions *hr_new_functions(const struct hr_run_model *run,
                                      const struct hr_row_name *names, size_t count);
void hr_free_functions(void *functions);

/* For a run that has no samples: why, and how to get them. */
const char *hr_why_no_samples(const struct hr_run_model *run);

/* The function with most imbalance over ranks, or over threads, beyond the noise; or NULL. */
const struct hr_function_time *hr_most_imbalanced(const struct hr_functions *functions,
                                                  bool over_ranks);

#endif
