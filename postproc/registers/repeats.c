#include "postproc/registers/repeats.h"

static int64_t word_of(const struct hr_whole_sample *sample, int position) {
    return (int64_t)hr_sampled_word(sample, position);
}

static bool never_turns(const struct hr_whole_sample *const *samples, size_t count, int word) {
    bool rises = false, falls = false;
    for (size_t i = 1; i < count && !(rises && falls); i++) {
        rises |= word_of(samples[i], word) > word_of(samples[i - 1], word);
        falls |= word_of(samples[i], word) < word_of(samples[i - 1], word);
    }
    return !rises || !falls;
}

void hr_mark_repeats(const struct hr_formulas *formulas,
                     const struct hr_whole_sample *const *samples, struct hr_loop_sample *rows,
                     size_t count) {
    const struct hr_whole_sample *last = samples[count - 1];
    for (size_t at = 0; at < last->count; at++) {
        int word = hr_position_in(last->words[at]);
        bool is_loops_own =
            word < HR_AT_SKIPPED &&
            (formulas->written & HR_BIT(hr_isa_sampled_registers[word - HR_AT_REGISTERS]));
        if (is_loops_own || !never_turns(samples, count, word))
            continue;
        for (size_t i = 1; i < count; i++)
            rows[i].moved_on |= word_of(samples[i], word) != word_of(samples[i - 1], word);
    }
}
