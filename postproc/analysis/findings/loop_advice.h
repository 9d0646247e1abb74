/* What keeps a loop from being vectorised, and what to do about it, in its source's language and
 * with the flags of its compiler. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_LOOP_ADVICE_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_LOOP_ADVICE_H

#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/loops/loops.h"

/* Adds the obstacles to the finding's evidence, and their remedies to its advice. */
void hr_advise_on_loop(const struct hr_finder *finder, const struct hr_loop *loop,
                       struct hr_finding *finding);

/* For a finding whose number rests on llvm-mca: says so if its model was only that of a like CPU.
 */
void hr_tell_of_like_model(const struct hr_finder *finder, struct hr_finding *finding);

#endif
