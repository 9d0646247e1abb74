/* What the findings on loops share. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_LOOP_WORDS_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_LOOP_WORDS_H

#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/loops/loops.h"

/* These take arrays of struct hr_loop that are not empty, with the most important first. */

/* Makes the first the finding's place, and returns "the loop at PLACE and 2 more" for the caller to
 * free. */
char *hr_locate_finding_at_loops(struct hr_finding *finding, const struct hr_run_model *run,
                                 const GPtrArray *loops);

/* Adds a sentence that names the next few, if there are any. */
void hr_name_further_loops(struct hr_finding *finding, const struct hr_run_model *run,
                           const GPtrArray *loops);

/* Their part of the run on the thread that spends most in them. A serial loop has little coverage
 * among many threads, and holds them all up. */
double hr_share_of_loops(const struct hr_run_model *run, const GPtrArray *loops);
/* Says that in the evidence. */
void hr_tell_share_of_loops(const struct hr_finder *finder, struct hr_finding *finding,
                            const GPtrArray *loops);

/* Adds `factor` times each thread's time in a loop to an array that is parallel to the threads. */
void hr_add_loop_times(const struct hr_run_model *run, const struct hr_loop *loop, double factor,
                       double *thread_s);

#endif
