/* An address of a profile as a place in the source. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_PLACE_H
#define HR_POSTPROC_ANALYSIS_RUN_PLACE_H

#include "runtime/format/profile.h"

/* The strings belong to the profile. What is unknown is NULL or 0. */
struct hr_source_place {
    uint64_t offset, offset_in_function;
    const char *module;   /* File name, without its folder. */
    const char *function; /* For an outlined OpenMP body, the function that it came from. */
    const char *file;
    int32_t line;
};

struct hr_source_place hr_source_place_of(const struct hr_profile *profile, uint64_t module,
                                          uint64_t offset);

/* "solve (cg.c:42)", "solve+0x1f", "libfoo.so+0x1a2b" or "other". The caller frees it. */
char *hr_source_place_text(const struct hr_source_place *place);

#endif
