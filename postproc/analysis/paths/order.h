/* Puts the call paths of all ranks in the order of the program's text, and cuts that into stretches
 * at the MPI calls where ranks may wait for each other. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_ORDER_H
#define HR_POSTPROC_ANALYSIS_PATHS_ORDER_H

#include "postproc/analysis/paths/call_tree.h"

enum { HR_MAX_STRETCHES = 32 };

struct hr_order {
    size_t stretch_count; /* All but the last end in such a call. */
    /* Private. */
    hr_packed *place_of_context; /* NULL if there is only one stretch. */
    uint8_t *stretch_of_place;
};

struct hr_order hr_find_order(const struct hr_call_tree *tree);
void hr_order_clear(struct hr_order *order);

/* The stretch of each of a rank's contexts, or NULL if that is 0 for all. The caller frees it. */
uint32_t *hr_stretches_of(const struct hr_order *order, size_t rank);

#endif
