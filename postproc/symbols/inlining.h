/* Fills /inlined_functions and /inlined_calls for one module, with each function and call once. */
#ifndef HR_POSTPROC_SYMBOLS_INLINING_H
#define HR_POSTPROC_SYMBOLS_INLINING_H

#include "postproc/symbols/debug_info.h"

struct hr_inlining;

/* The profile and the debug information must outlive the result. */
struct hr_inlining *hr_inlining_new(struct hr_profile *profile, uint64_t module,
                                    struct hr_debug_info *info);
void hr_inlining_free(struct hr_inlining *inlining);

/* Gives the line of an address, and the row of /inlined_calls whose function holds it, or -1. */
int32_t hr_add_inlined_calls(struct hr_inlining *inlining, uint64_t address,
                             struct hr_source_line *place);

#endif
