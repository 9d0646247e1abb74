/* runs.tsv, from which a tuning resumes. Each line is one timing, and is written whole. */
#ifndef HR_POSTPROC_LAUNCH_TUNE_JOURNAL_H
#define HR_POSTPROC_LAUNCH_TUNE_JOURNAL_H

#include "postproc/analysis/tuning/stopwatch.h"

/* Adds the timings to the stopwatch, but for those of candidates that have changed or gone, and
 * sets what a run and a check take. False if there has been no first run. */
bool hr_journal_read(const char *path, const GPtrArray *tried, struct hr_stopwatch *watch);

/* Starts it anew, after a first run that succeeded. */
bool hr_journal_start(const char *path, double run_s, double check_s, struct hr_error *error);

bool hr_journal_add(const char *path, const GPtrArray *tried, const struct hr_timing *timing,
                    struct hr_error *error);

#endif
