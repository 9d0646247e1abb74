/* The shapes of a plain BLAS's matrices, from the addresses in its loops. Private to this folder.
 */
#ifndef HR_POSTPROC_ANALYSIS_LIBRARIES_BLAS_SHAPES_H
#define HR_POSTPROC_ANALYSIS_LIBRARIES_BLAS_SHAPES_H

#include "postproc/analysis/libraries/blas.h"

/* Fills in the widths of the routines of level 3. `routines` is parallel to /functions. */
void hr_find_blas_widths(const struct hr_profile *profile, struct hr_blas_routine *routines);

#endif
