/* What kind of instructions lie round a sampled address. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_LIBRARIES_SAMPLED_CODE_H
#define HR_POSTPROC_ANALYSIS_LIBRARIES_SAMPLED_CODE_H

#include "postproc/analysis/code/catalogue.h"

struct hr_surroundings {
    bool is_known;     /* The profile has the function's code. */
    bool only_watches; /* It lies in an innermost loop that neither stores nor uses vector
                          registers. */
    bool in_kernel;    /* It lies in an innermost loop that has arithmetic and no calls. */
    bool stores;       /* That loop writes to memory, so it is no sum. */
    int vector_bits;   /* The widest arithmetic of that loop. */
};

/* Each function is decoded once, and freed with the run. */
struct hr_surroundings hr_surroundings_of(const struct hr_run_model *run,
                                          const struct hr_location *location);

#endif
