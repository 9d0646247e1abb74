/* Reads the record that a compiler left of itself and its flags, and tells what they lack. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_FLAGS_H
#define HR_POSTPROC_ANALYSIS_CODE_FLAGS_H

#include "postproc/analysis/code/compilers.h"

#include <stdbool.h>

enum hr_check { HR_CHECK_DEBUG, HR_CHECK_OPTIMISATION, HR_CHECK_TARGET, HR_CHECK_COUNT };
enum hr_check_verdict { HR_VERDICT_UNKNOWN, HR_VERDICT_PASSED, HR_VERDICT_FAILED };

/* What flags can do for a loop, as bits. */
enum hr_ability {
    HR_OPTIMISES = 1 << 0,
    HR_VECTORISES = 1 << 1,
    HR_HAS_TARGET = 1 << 2, /* It may use all of the CPU's vector instructions, */
    HR_FULL_WIDTH = 1 << 3, /* and prefers the widest. */
    HR_REORDERS = 1 << 4,
    HR_IGNORES_ERRNO = 1 << 5,
    HR_OBEYS_OMP_SIMD = 1 << 6,
    HR_INLINES_ACROSS_FILES = 1 << 7,
    HR_IGNORES_TRAPS = 1 << 8, /* Only gcc heeds them unless it is told. */
};

/* Owns its text. */
struct hr_flags {
    char *compiler; /* "" if unknown. */
    char *options;  /* "" if the compiler did not record them. */
    struct hr_compiler identity;
    enum hr_check_verdict verdicts[HR_CHECK_COUNT];
    bool unoptimised;   /* -O0, by choice or by default. */
    int level;          /* Of -O; 0 if unknown. */
    unsigned abilities; /* Those that the options are known to give. */
    char *switched_off; /* The option that turned the vectoriser off, or NULL. */
    bool caps_width;    /* An option asks for narrow vectors. */
    bool bars_units;    /* One takes away vector units that the CPU has. */
    struct hr_target target;
    struct hr_target_flags for_target;
};

struct hr_flags hr_flags_read(const char *producer, bool has_debug_info,
                              const struct hr_target *target);
void hr_flags_clear(struct hr_flags *flags);

/* The caller frees these with g_free. */

/* The flags that add those of the `wanted` abilities that are lacking, if they come after all
 * others. "" if none is. */
char *hr_flags_to_gain(const struct hr_flags *flags, unsigned wanted);
/* The same for the failed checks, as in "-O2 -march=znver3". */
char *hr_flags_missing(const struct hr_flags *flags);

#endif
