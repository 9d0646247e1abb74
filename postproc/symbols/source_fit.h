/* Judges whether a text is the source of a module's code, where no checksum tells. */
#ifndef HR_POSTPROC_SYMBOLS_SOURCE_FIT_H
#define HR_POSTPROC_SYMBOLS_SOURCE_FIT_H

#include "postproc/symbols/source_text.h"
#include "runtime/format/profile.h"

/* A place in a file at which a compiler says that there is code. Both count from 1. */
struct hr_code_mark {
    int line;
    int column; /* In bytes; 0 if it is unknown. */
};

/* HR_SOURCE_AS_FOUND, HR_SOURCE_NEWER or HR_SOURCE_MISFIT. `marks` are those of the module's line
 * tables, which this sorts; with NULL, the profile's few lines stand in for them. `*confirmed`
 * tells whether some function was found on its line. */
enum hr_source_evidence hr_judge_source(const struct hr_profile *profile, uint64_t module,
                                        const char *file, const struct hr_source_text *text,
                                        GArray *marks, bool *confirmed);

#endif
