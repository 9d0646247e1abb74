/* Which lines allocate the memory that a line touches, as far as the machine code tells. */
#ifndef HR_POSTPROC_ANALYSIS_MEMORY_ALLOCATING_LINES_H
#define HR_POSTPROC_ANALYSIS_MEMORY_ALLOCATING_LINES_H

#include "postproc/analysis/memory/faults.h"

/* The calls of an allocator in the nearest function on the line's path that has any, as in
 * "solve (cg.c:42) or line 43". If `freeing` is not NULL, a function that is on its path too is
 * preferred. NULL if there are none. The caller frees it. */
char *hr_allocating_lines(const struct hr_run_model *run, const struct hr_memory_line *touching,
                          const struct hr_memory_line *freeing);

#endif
