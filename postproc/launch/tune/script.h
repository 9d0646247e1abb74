/* tuned.sh, which applies the winner. */
#ifndef HR_POSTPROC_LAUNCH_TUNE_SCRIPT_H
#define HR_POSTPROC_LAUNCH_TUNE_SCRIPT_H

#include "postproc/analysis/tuning/tuning.h"
#include "postproc/launch/tune/subject.h"

/* It sets nothing if there is no winner. `has_ranks` adds what takes settings to other nodes. */
bool hr_write_tuned_script(const struct hr_tuning *tuning, const struct hr_subject *subject,
                           bool has_ranks, struct hr_error *error);

#endif
