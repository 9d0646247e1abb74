/* Puts the call paths of all ranks in the order of the program's text, and cuts that into stretches
 * at the MPI calls where ranks may wait for each other. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_ORDER_H
#define HR_POSTPROC_ANALYSIS_PATHS_ORDER_H

#include "postproc/analysis/paths/call_tree.h"

enum { HR_MAX_STRETCHES = 32 };

/* The stretch of each row of /contexts, and how many there are. All but the last end in such a
 * call. The caller frees the array. */
uint8_t *hr_stretches_of_contexts(const struct hr_call_tree *tree, size_t *count);

#endif
