/* A column by which the page links tables, since two functions may share a name. */
#ifndef HR_POSTPROC_VIEWS_FUNCTION_ID_H
#define HR_POSTPROC_VIEWS_FUNCTION_ID_H

#include "postproc/analysis/code/catalogue.h"
#include "postproc/document/document.h"

extern const struct hr_field hr_function_id_field;

/* HR_NULL_INTEGER for NULL, and for a routine that the catalogue does not hold. */
int64_t hr_function_id(const struct hr_catalogue *catalogue, const struct hr_routine *routine);

#endif
