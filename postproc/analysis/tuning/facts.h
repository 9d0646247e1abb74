/* What the first profile says about a program, in the words that the table of candidates uses. */
#ifndef HR_POSTPROC_ANALYSIS_TUNING_FACTS_H
#define HR_POSTPROC_ANALYSIS_TUNING_FACTS_H

#include "postproc/analysis/run/run.h"
#include "postproc/analysis/tuning/candidates.h"

/* Says which names there are, if this is none of them. */
bool hr_check_fact_name(const char *name, struct hr_error *error);

/* In all of these, `run` is NULL if there is no profile of the work. Such a program is taken to be
 * an ordinary serial one, since any that uses MPI or OpenMP would have left a profile. */
bool hr_fact_holds(const struct hr_run_model *run, const char *name);

bool hr_needs_are_met(const struct hr_run_model *run, const struct hr_candidate *candidate);

/* Whether it is worth a try. Sets its `reason` and predictions. */
bool hr_suggest(const struct hr_run_model *run, struct hr_candidate *candidate);

/* The value that some finding's advice gives a variable, or NULL. The caller frees it. */
char *hr_advised_value(const struct hr_run_model *run, const char *variable);

/* The most threads that a rank has, and the cores that there are for each rank; 0 if unknown. */
int hr_threads_of_a_rank(const struct hr_run_model *run);
int hr_cores_of_a_rank(const struct hr_run_model *run);

/* Whether the program spent time in the library at this path, which has no links. */
bool hr_runs_library(const struct hr_run_model *run, const char *path);

#endif
