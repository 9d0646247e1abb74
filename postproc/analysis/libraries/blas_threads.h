/* The threads that a tuned BLAS started for itself, and what the run would take without them. */
#ifndef HR_POSTPROC_ANALYSIS_LIBRARIES_BLAS_THREADS_H
#define HR_POSTPROC_ANALYSIS_LIBRARIES_BLAS_THREADS_H

#include "postproc/analysis/libraries/blas.h"

struct hr_blas_threads {
    const struct hr_library *library; /* NULL if it has no threads that used the CPU. */
    enum hr_blas_kind kind;
    bool are_openmp;      /* Its threads are those of an OpenMP team. */
    size_t pool, callers; /* The most in one rank: its threads, and the program's own. */
    /* Time on a core or ready for one, summed over ranks. CPU time would not do: a thread that
     * keeps yielding its core has little. */
    double pool_busy_s, all_busy_s;
    double spin_s; /* Of all threads, in the library or beneath it. */
    /* The longest that a caller would take if it also did its share of the pool's work, and nobody
     * spun. */
    double alone_s;
};

/* Needs HR_READ_REGIONS too. */
struct hr_blas_threads hr_blas_threads_of(const struct hr_run_model *run);

#endif
