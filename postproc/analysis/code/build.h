/* How the hot user code was compiled, and what its flags lack. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_BUILD_H
#define HR_POSTPROC_ANALYSIS_CODE_BUILD_H

#include "postproc/analysis/code/catalogue.h"
#include "postproc/analysis/code/flags.h"

struct hr_source_build {
    int32_t row; /* Of /sources. */
    const struct hr_library *library;
    const char *file; /* "" for a library's code without debug information. */
    struct hr_flags flags;
    double cpu_s, coverage;
    double instructions_s; /* Without the kernel's time, which no flag changes. */
};

struct hr_build {
    struct hr_source_build *sources; /* Those with samples, by falling time. */
    size_t count;
    double score;                   /* NaN without samples in user code. */
    double failing[HR_CHECK_COUNT]; /* Coverage of the sources that fail each check. */
    double unknown[HR_CHECK_COUNT]; /* And of those for which it is unknown. */
    struct hr_target target;
};

/* Computed on first use and freed with the run. */
const struct hr_build *hr_build_of(const struct hr_run_model *run);

/* NULL unless it is user code with samples. */
const struct hr_source_build *hr_build_of_function(const struct hr_run_model *run,
                                                   const struct hr_function *function);

#endif
