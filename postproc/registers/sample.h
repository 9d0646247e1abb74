/* The samples of /registers, put together again from the words that changed. */
#ifndef HR_POSTPROC_REGISTERS_SAMPLE_H
#define HR_POSTPROC_REGISTERS_SAMPLE_H

#include "postproc/isa/isa.h"

struct hr_whole_sample {
    const struct hr_register_sample *row; /* Its first. */
    size_t count;
    uint64_t words[]; /* Rising, and none withheld. */
};

/* An array that owns them, in the order of the table. */
GPtrArray *hr_whole_samples(const struct hr_profile *profile);

/* Each gives HR_WITHHELD for what the sample lacks. */
uint64_t hr_sampled_word(const struct hr_whole_sample *sample, int position);
uint64_t hr_sampled_register(const struct hr_whole_sample *sample, int number);
uint64_t hr_sampled_memory(const struct hr_whole_sample *sample, uint64_t address, int bytes);

#endif
