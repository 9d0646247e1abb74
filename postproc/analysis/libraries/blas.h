/* Which BLAS a run used. docs/libraries.md has the rules. These need HR_READ_SAMPLES and
 * HR_READ_CODE. */
#ifndef HR_POSTPROC_ANALYSIS_LIBRARIES_BLAS_H
#define HR_POSTPROC_ANALYSIS_LIBRARIES_BLAS_H

#include "postproc/analysis/code/catalogue.h"

enum hr_blas_kind {
    HR_BLAS_NONE,
    HR_BLAS_PLAIN, /* Netlib's reference, or another that does its work in simple loops. */
    HR_BLAS_OPENBLAS,
    HR_BLAS_BLIS,
    HR_BLAS_MKL,
    HR_BLAS_ATLAS,
    HR_BLAS_KIND_COUNT
};

/* The columns of the thinnest matrix that a routine's innermost loop sweeps over. A tuned BLAS
 * gains by using each element of the other one that many times once it is loaded. */
enum hr_blas_width {
    HR_BLAS_THIN,     /* One or two. */
    HR_BLAS_NARROW,   /* Three to five. */
    HR_BLAS_MODERATE, /* Six to eleven. */
    HR_BLAS_WIDE,
    HR_BLAS_WIDTH_COUNT
};

/* Times are sums over threads. */
struct hr_blas_routine {
    int level;       /* 0 unless the function is a routine of a plain BLAS. */
    char type;       /* Its first letter: s, d, c or z. */
    double cpu_s;    /* Without the kernel's time. */
    double known_s;  /* The part at addresses whose instructions the profile has, */
    double loops_s;  /* the part of that in innermost loops with arithmetic, */
    double vector_s; /* and the parts of that in loops with vectors of 256 bits or more, */
    double sums_s;   /* and in loops that only add up, as for a transposed matrix. */
    /* Samples of registers that showed each width. All 0 if there were too few. */
    int widths[HR_BLAS_WIDTH_COUNT];
};

struct hr_blas {
    struct hr_blas_routine *routines; /* Parallel to /functions. */
    enum hr_blas_kind *kinds;         /* Parallel to the catalogue's libraries. */
    double letters_s; /* In lsame, with which a plain BLAS and LAPACK check their arguments. */
};

/* Computed on first use and freed with the run. */
const struct hr_blas *hr_blas_of(const struct hr_run_model *run);

enum hr_blas_kind hr_blas_kind_of(const struct hr_run_model *run, uint64_t module);

static inline bool hr_is_plain_blas(const struct hr_run_model *run,
                                    const struct hr_function *function) {
    return hr_blas_of(run)->routines[function - run->profile.functions.rows].level > 0;
}

#endif
