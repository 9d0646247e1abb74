/* Gives a run its exact counts: its own, or those of a count profile of the same build. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_JOIN_H
#define HR_POSTPROC_ANALYSIS_CODE_JOIN_H

#include "postproc/analysis/code/catalogue.h"
#include "postproc/analysis/code/counts.h"

/* Call it before any analysis of the run. */
bool hr_run_join_counts(struct hr_run_model *run, const char *path, struct hr_error *error);

/* The run that was joined, or else the run itself. */
const struct hr_run_model *hr_counted_run(const struct hr_run_model *run);

/* For the run's own addresses; NULL if it has no counts. The run owns them. */
const struct hr_exact_counts *hr_run_counts(const struct hr_run_model *run);

/* Over all the copies and parts that the compiler made of a function. */
struct hr_routine_counts {
    int64_t calls;              /* -1 if unknown. */
    double instructions, flops; /* NaN if unknown. */
};

/* `routine` is from the run's own catalogue. */
struct hr_routine_counts hr_counts_of_routine(const struct hr_run_model *run,
                                              const struct hr_routine *routine);

/* Why joined counts may not be those of the timed run, or NULL. */
const char *hr_run_counts_doubt(const struct hr_run_model *run);

/* False if the counted run did other work, so that its counts must not be divided by times. */
bool hr_counts_fit_times(const struct hr_run_model *run);

/* Why a count is null, and how to get it. */
extern const char hr_no_counts_because[];

#endif
