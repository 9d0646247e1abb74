/* Who is waited for, and what they do meanwhile. */
#ifndef HR_POSTPROC_ANALYSIS_MPI_LATENESS_H
#define HR_POSTPROC_ANALYSIS_MPI_LATENESS_H

#include "postproc/analysis/paths/extra_time.h"

/* The run owns it. Arrays are parallel to its ranks. */
struct hr_lateness {
    double *for_messages_s; /* What other ranks waited for this one's messages. */
    double *inferred_s;     /* Its part, by its extra work, of the waits that name no rank. */
    double *waited_for_s;   /* Those two, and the waits at collectives where it came last. */
    double total_s;
    GArray *late_ranks; /* int32_t: those much waited for that also work longer than the mean. */
    GArray *functions;  /* struct hr_extra_time, of those ranks. */
    GArray *user_functions; /* The same, by user code. */
};

const struct hr_lateness *hr_lateness_of(const struct hr_run_model *run);

#endif
