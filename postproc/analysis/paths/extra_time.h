/* Where some threads spend more time than the others. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_EXTRA_TIME_H
#define HR_POSTPROC_ANALYSIS_PATHS_EXTRA_TIME_H

#include "postproc/analysis/code/catalogue.h"

enum hr_attribution {
    HR_BY_FUNCTION,  /* CPU time goes to the function that it is spent in. */
    HR_BY_USER_CODE, /* Time on and off the CPU goes to the nearest caller in user code, if known.
                      */
};

struct hr_extra_time {
    const struct hr_routine *routine;
    /* By function, the user code that calls it; by user code, the library's function that it calls.
     * NULL unless that one has most of the extra time. */
    const struct hr_routine *via;
    double own_s, others_s; /* Mean useful time of a chosen thread, and of one of the rest. */
    double extra_s;
};

/* The functions in which the chosen threads spend noticeably longer than the other counted threads,
 * most first. `chosen` is parallel to the run's threads. The caller frees the array. */
GArray *hr_extra_times(const struct hr_run_model *run, const bool *chosen, enum hr_attribution by);

#endif
