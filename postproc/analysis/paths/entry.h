/* What the job saves without `main`. That starts every thread, and holds every wait, so the model
 * of ranks and threads is not needed: all goes but what the main thread does before and after it.
 * Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_ENTRY_H
#define HR_POSTPROC_ANALYSIS_PATHS_ENTRY_H

#include "postproc/analysis/paths/savings.h"

/* Raises the savings of `main`, of a language's own main program beneath it, and of the frames
 * between the two. `saved` has a row for each subject. */
void hr_save_all_with_entries(const struct hr_call_tree *tree, double elapsed_s,
                              struct hr_saved *saved);

#endif
