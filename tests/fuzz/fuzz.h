/* Shared by the libFuzzer targets, which run in a scratch folder. */
#ifndef HR_TESTS_FUZZ_FUZZ_H
#define HR_TESTS_FUZZ_FUZZ_H

#include "runtime/format/profile.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void hr_require(bool condition) {
    if (!condition)
        abort();
}

static inline void hr_save_input(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    hr_require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

/* Follows the indexes that a reader vouches for, so that a sanitizer sees any that is wrong. */
static inline void hr_follow_indexes(const struct hr_profile *profile) {
    hr_require(profile->run.count == 1);
    HR_EACH(thread, profile, threads)
        hr_require(thread->state_s[thread->last_state] >= 0 &&
                   thread[-thread->thread].rank == thread->rank);
    HR_EACH(sample, profile, samples)
        hr_require(hr_state_names[sample->state] && sample->rank < profile->run.rows->ranks);
    HR_EACH(location, profile, locations)
        hr_require(location->function < 0 || profile->functions.rows[location->function].name);
    HR_EACH(function, profile, functions)
        hr_require((function->source < 0 || profile->sources.rows[function->source].file) &&
                   (function->code_start < 0 ||
                    (size_t)(function->code_start + function->size_bytes) <= profile->code.count));
}

#endif
