/* What findings on blocked time and system calls share. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_STAY_WORDS_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_STAY_WORDS_H

#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/system/call_sums.h"

/* Whether it is useful time of a counted thread, and not the doing of a GPU's runtime. */
bool hr_is_programs_own(const struct hr_run_model *run, const struct hr_stay *stay);

/* These name the largest sum in the evidence, and make it the finding's place. The second takes it
 * from the blocked time in one state, and returns it. Both do nothing if there is none. */
void hr_describe_stays(const struct hr_run_model *run, const struct hr_groups *sums,
                       struct hr_finding *finding);
const struct hr_stay_sum *hr_describe_waits_in(const struct hr_run_model *run, enum hr_state state,
                                               struct hr_finding *finding);

#endif
