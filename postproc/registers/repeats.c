#include "postproc/registers/repeats.h"

enum { WORDS = HR_SAMPLED_REGISTERS + HR_STACK_WORDS };

static int64_t word_of(const struct hr_register_sample *sample, int word) {
    return (int64_t)(word < HR_SAMPLED_REGISTERS ? sample->values[word]
                                                 : sample->stack[word - HR_SAMPLED_REGISTERS]);
}

static bool never_turns(const struct hr_register_sample *const *samples, size_t count, int word) {
    bool rises = false, falls = false;
    for (size_t i = 1; i < count; i++) {
        rises |= word_of(samples[i], word) > word_of(samples[i - 1], word);
        falls |= word_of(samples[i], word) < word_of(samples[i - 1], word);
    }
    return !rises || !falls;
}

void hr_mark_repeats(const struct hr_formulas *formulas,
                     const struct hr_register_sample *const *samples, struct hr_loop_sample *rows,
                     size_t count) {
    for (int word = 0; word < WORDS; word++) {
        bool is_loops_own = word < HR_SAMPLED_REGISTERS &&
                            (formulas->written & HR_BIT(hr_isa_sampled_registers[word]));
        if (is_loops_own || !never_turns(samples, count, word))
            continue;
        for (size_t i = 1; i < count; i++)
            rows[i].moved_on |= word_of(samples[i], word) != word_of(samples[i - 1], word);
    }
}
