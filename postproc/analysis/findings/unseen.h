/* Work that Headroom does not see, in child processes and on GPUs. The other finders take a thread
 * that waits for such work to be losing time, so their findings are corrected. Private to this
 * folder. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_UNSEEN_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_UNSEEN_H

#include "postproc/analysis/findings/finder.h"

struct hr_unseen_work {
    const char *what;
    double wait_s;   /* The longest that a thread may have waited for it. */
    double asleep_s; /* How much of the threads' blocked time, in all, it may explain. */
    bool does_most;  /* Of the work. */
};

/* Withdraws or weakens the findings so far. */
void hr_allow_for_unseen_work(struct hr_finder *finder, const struct hr_unseen_work *unseen);

#endif
