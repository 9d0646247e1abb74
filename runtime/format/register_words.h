/* The words of /registers. Each holds its position in a sample above a value of 48 bits. A sample
 * lists only those that differ from the sample before it in its burst. */
#ifndef HR_REGISTER_WORDS_H
#define HR_REGISTER_WORDS_H

#include <stdint.h>

/* A function that calls no other keeps variables below its stack pointer. Of a frame that is larger
 * than the window, the window's first half has the low end and its second half the high end. */
enum {
    HR_SAMPLED_REGISTERS = 16,
    HR_WORDS_BELOW_STACK = 16,
    HR_WINDOW_WORDS = 512,
};

/* Positions. Zero is that of the words that fill up a row. */
enum {
    HR_AT_REGISTERS = 1,                                    /* By DWARF's numbers. */
    HR_AT_SKIPPED = HR_AT_REGISTERS + HR_SAMPLED_REGISTERS, /* Words between the two halves. */
    HR_AT_WINDOW,
    HR_POSITIONS = HR_AT_WINDOW + HR_WINDOW_WORDS,
};

enum { HR_VALUE_BITS = 48 };

/* In place of a value that can be no address or count. */
#define HR_WITHHELD (~UINT64_C(0) << (HR_VALUE_BITS - 1))

/* Text, keys, hashes and floating-point numbers that fill a word never get past this. */
static inline uint64_t hr_if_address_or_count(uint64_t word) {
    return (int64_t)HR_WITHHELD < (int64_t)word && (int64_t)word < -(int64_t)HR_WITHHELD
               ? word
               : HR_WITHHELD;
}

static inline uint64_t hr_word_at(int position, uint64_t value) {
    return (uint64_t)position << HR_VALUE_BITS | (value & ~(HR_WITHHELD << 1));
}

static inline int hr_position_in(uint64_t word) { return (int)(word >> HR_VALUE_BITS); }

static inline uint64_t hr_value_in(uint64_t word) {
    return (uint64_t)((int64_t)(word << (64 - HR_VALUE_BITS)) >> (64 - HR_VALUE_BITS));
}

#endif
