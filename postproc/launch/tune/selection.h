/* Chooses from the table what to try on this program and this machine. */
#ifndef HR_POSTPROC_LAUNCH_TUNE_SELECTION_H
#define HR_POSTPROC_LAUNCH_TUNE_SELECTION_H

#include "postproc/analysis/run/run.h"
#include "postproc/launch/tune/subject.h"

/* Ours, the site's, the user's and then `files`, which may be NULL. The caller frees the array of
 * struct hr_candidate. */
GPtrArray *hr_load_candidates(char **files, struct hr_error *error);

/* For --try: keeps the candidates that `list` names, or all, and makes them be tried unasked. */
bool hr_insist_on_candidates(GPtrArray *table, const char *list, struct hr_error *error);

/* Moves candidates from `table` to the subject's `tried`, most promising first, and adds its
 * layouts. `run` is NULL without a profile. `absent` gets the names of those that lack a library,
 * and `skipped` a sentence for any other that --try named in vain. */
bool hr_select_candidates(GPtrArray *table, const struct hr_run_model *run,
                          struct hr_subject *subject, GPtrArray *absent, GPtrArray *skipped,
                          struct hr_error *error);

#endif
