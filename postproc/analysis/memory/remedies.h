/* What to set or to change against page faults. */
#ifndef HR_POSTPROC_ANALYSIS_MEMORY_REMEDIES_H
#define HR_POSTPROC_ANALYSIS_MEMORY_REMEDIES_H

#include "postproc/analysis/memory/faults.h"

bool hr_uses_glibc_malloc(const struct hr_run_model *run);

/* Variables, as a shell takes them, with which the run's malloc keeps freed memory. NULL if it is
 * not known to have any, or if they were set. The caller frees it. */
char *hr_keeping_settings(const struct hr_run_model *run);

/* The variable with which it asks for huge pages; NULL if that would change nothing. */
const char *hr_huge_page_setting(const struct hr_run_model *run);

/* How to reuse a buffer in the language of that source file, which may be NULL. */
const char *hr_reuse_advice(const char *file);

#endif
