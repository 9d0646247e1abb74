/* An address of a profile as a place in the source. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_PLACE_H
#define HR_POSTPROC_ANALYSIS_RUN_PLACE_H

#include "runtime/format/profile.h"

/* The strings belong to the profile. What is unknown is NULL or 0. */
struct hr_source_place {
    uint64_t offset, offset_in_function;
    const char *module; /* File name, without its folder. */
    /* It holds the line. For an OpenMP body, the function that it came from. */
    const char *function;
    const char *body; /* What that body's name adds, as in " [OpenMP body 1]". */
    const char *file;
    int32_t line;
};

struct hr_source_place hr_source_place_of(const struct hr_profile *profile, uint64_t module,
                                          uint64_t offset);

/* "solve (cg.c:42)", "solve+0x1f", "solve [OpenMP body 1]", "libfoo.so+0x1a2b" or "other". The
 * caller frees it. */
char *hr_source_place_text(const struct hr_source_place *place);

/* If that place is in an inlined function, the place that calls it, or its text. Else the function,
 * or the text, is NULL. */
struct hr_source_place hr_inlined_at(const struct hr_profile *profile, uint64_t module,
                                     uint64_t offset);
char *hr_inlined_at_text(const struct hr_profile *profile, uint64_t module, uint64_t offset);

/* A call that was inlined from a header is moved to the line that calls the header's function, as a
 * wrapper would give all the calls that go through it one line. A sampled address stays. */
struct hr_location hr_outside_headers(const struct hr_profile *profile,
                                      const struct hr_location *location);

/* What a row of /inlined_calls calls, or NULL for -1. */
const struct hr_inlined_function *hr_inlined_function_of(const struct hr_profile *profile,
                                                         int32_t call);

/* Makes inlined code count for the function that it was inlined into, as in a profile that does not
 * know of it. Lines stay as they are. Call it before any analysis. */
void hr_forget_inlining(struct hr_profile *profile);

#endif
