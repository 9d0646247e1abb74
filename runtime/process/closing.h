/* The closing lines of a job whose ranks wrote the profile together. Their headline takes an
 * analysis, which a helper does as rank 0 exits. No rank waits for that one then, and nothing that
 * the program still has to do comes after it. */
#ifndef HR_CLOSING_H
#define HR_CLOSING_H

#include "runtime/base/base.h"
#include "runtime/format/summary.h"

/* Prints them at once if the job is to have no analysis, and else keeps them for later. */
HR_EXPORT void hr_close_job(const struct hr_summary *summary, const char *written);

/* These print lines that were kept. The first is for the last handler of exit, and the second for
 * other ends, which must be quick. */
void hr_close_at_exit(int status);
void hr_close_at_once(void);

#endif
