/* Reads the record that a compiler left of itself and its flags. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_FLAGS_H
#define HR_POSTPROC_ANALYSIS_CODE_FLAGS_H

#include <stdbool.h>

enum hr_check { HR_CHECK_DEBUG, HR_CHECK_OPTIMISATION, HR_CHECK_TARGET, HR_CHECK_COUNT };
enum hr_check_verdict { HR_VERDICT_UNKNOWN, HR_VERDICT_PASSED, HR_VERDICT_FAILED };

/* Owns its text. */
struct hr_flags {
    char *compiler; /* "" if unknown. */
    char *options;  /* "" if the compiler did not record them. */
    enum hr_check_verdict verdicts[HR_CHECK_COUNT];
    const char *fixes[HR_CHECK_COUNT]; /* The flag that passes each check, for this compiler. */
    bool unoptimised;                  /* -O0, by choice or by default. */
};

/* `vector_isa` is as in /machines. */
struct hr_flags hr_flags_read(const char *producer, bool has_debug_info, const char *vector_isa);
void hr_flags_clear(struct hr_flags *flags);

/* The fixes for the failed checks, as in "-O2 -march=native". The caller frees it with g_free. */
char *hr_flags_missing(const struct hr_flags *flags);

#endif
