#include "postproc/registers/sample.h"

static bool in_same_burst(const struct hr_register_sample *a, const struct hr_register_sample *b) {
    return a->rank == b->rank && a->thread == b->thread &&
           a->sequence / HR_BURST == b->sequence / HR_BURST;
}

static struct hr_whole_sample *sample_of(const struct hr_register_sample *row,
                                         const uint64_t *values) {
    uint64_t words[HR_POSITIONS];
    size_t count = 0;
    for (int position = HR_AT_REGISTERS; position < HR_POSITIONS; position++)
        if (values[position] != HR_WITHHELD)
            words[count++] = hr_word_at(position, values[position]);
    struct hr_whole_sample *sample = g_malloc(sizeof *sample + count * sizeof *words);
    sample->row = row;
    sample->count = count;
    memcpy(sample->words, words, count * sizeof *words);
    return sample;
}

GPtrArray *hr_whole_samples(const struct hr_profile *profile) {
    GPtrArray *samples = g_ptr_array_new_with_free_func(g_free);
    const struct hr_register_sample *rows = profile->registers.rows;
    uint64_t values[HR_POSITIONS];
    for (size_t first = 0, at = 0; at < profile->registers.count; at++) {
        if (at == 0 || !in_same_burst(&rows[at - 1], &rows[at]))
            for (int position = 0; position < HR_POSITIONS; position++)
                values[position] = HR_WITHHELD;
        for (const uint64_t *word = rows[at].words; word < rows[at].words + HR_ROW_WORDS; word++)
            if (hr_position_in(*word) < HR_POSITIONS)
                values[hr_position_in(*word)] = hr_value_in(*word);
        if (at + 1 == profile->registers.count || !in_same_burst(&rows[at], &rows[at + 1]) ||
            rows[at].sequence != rows[at + 1].sequence) {
            g_ptr_array_add(samples, sample_of(&rows[first], values));
            first = at + 1;
        }
    }
    return samples;
}

static int compare_position(const void *position, const void *word) {
    return *(const int *)position - hr_position_in(*(const uint64_t *)word);
}

uint64_t hr_sampled_word(const struct hr_whole_sample *sample, int position) {
    const uint64_t *word =
        bsearch(&position, sample->words, sample->count, sizeof *word, compare_position);
    return word ? hr_value_in(*word) : HR_WITHHELD;
}

uint64_t hr_sampled_register(const struct hr_whole_sample *sample, int number) {
    for (int i = 0; i < HR_SAMPLED_REGISTERS; i++)
        if (hr_isa_sampled_registers[i] == number)
            return hr_sampled_word(sample, HR_AT_REGISTERS + i);
    return HR_WITHHELD;
}

uint64_t hr_sampled_memory(const struct hr_whole_sample *sample, uint64_t address, int bytes) {
    enum { WORD = sizeof(uint64_t), HALF = HR_WINDOW_WORDS / 2 };
    uint64_t at = address - hr_sampled_register(sample, hr_isa_stack_pointer) +
                  (uint64_t)HR_WORDS_BELOW_STACK * WORD;
    uint64_t index = at / WORD, skipped = hr_sampled_word(sample, HR_AT_SKIPPED);
    if (index >= HALF && skipped != HR_WITHHELD)
        index = index - HALF >= skipped ? index - skipped : HR_WINDOW_WORDS;
    if (index >= HR_WINDOW_WORDS || at % (uint64_t)bytes != 0)
        return HR_WITHHELD;
    uint64_t word = hr_sampled_word(sample, HR_AT_WINDOW + (int)index);
    return word == HR_WITHHELD || bytes == WORD ? word
                                                : (uint64_t)(int32_t)(word >> 8 * (at % WORD));
}
