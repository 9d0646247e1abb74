/* The folder of a tuning: whose it is, and the input that its runs read. */
#ifndef HR_POSTPROC_LAUNCH_TUNE_FOLDER_H
#define HR_POSTPROC_LAUNCH_TUNE_FOLDER_H

#include "postproc/launch/tune/subject.h"

#define HR_JOURNAL_NAME "runs.tsv"

/* Makes it, and locks it until this process ends. Refuses one that holds the runs of anything else:
 * another command, build, input, check or environment. Standard input that is a pipe is saved, and
 * then `*input` is its file, which the caller frees. `check` may be NULL. */
bool hr_claim_tuning_folder(const char *folder, const struct hr_subject *subject, const char *check,
                            char **input, struct hr_error *error);

#endif
