/* The routines of the BLAS, by their names. */
#ifndef HR_POSTPROC_SYMBOLS_BLAS_NAMES_H
#define HR_POSTPROC_SYMBOLS_BLAS_NAMES_H

#include "postproc/symbols/extents.h"

/* 1 for a routine on vectors, 2 on a matrix and vectors, and 3 on matrices. It is 0 unless the
 * symbol is spelt as Fortran or CBLAS would have it: dgemm_, dgemm_64_ or cblas_dgemm. */
int hr_blas_level(const char *symbol);

/* Where "dgemm" starts in "cblas_dgemm". */
const char *hr_blas_unprefixed(const char *symbol);

/* For a function without a symbol. Routines of levels 2 and 3 hold their own name, to report bad
 * arguments under it. Returns the symbol for the caller to free, or NULL. */
char *hr_blas_symbol_in(const struct hr_image *image, const struct hr_extent *extent);

#endif
