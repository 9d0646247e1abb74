#include "runtime/probes/registers/frame.h"

#include "runtime/code/modules.h"

enum {
    WORD = sizeof(uintptr_t),
    HALF = HR_WINDOW_WORDS / 2,
    GUESSED_FRAME_WORDS = 32, /* If the caller cannot be found. */
    ARGUMENT_WORDS = 24,      /* In the caller's frame. */
    MOST_IN_A_HALF = 128,     /* More are an array of integers, and not variables. */
    MOST_ZEROS = 32,          /* Likewise an array of any type. */
    CALLERS_WORDS = 512,
};

/* A fibre's stack would take a system call to read. */
static uintptr_t stack_word(struct hr_stack_view *stack, uintptr_t address) {
    uintptr_t word;
    return hr_is_on_own_stack(stack, address) && hr_read_stack(stack, address, &word) ? word
                                                                                      : HR_WITHHELD;
}

/* Starts at the end of the frame, where its variables lie, and goes into its arrays. */
static void read_half(struct hr_stack_view *stack, uintptr_t low, uintptr_t end, bool from_top,
                      uint64_t *values) {
    for (size_t i = 0, kept = 0, zeros = 0; i < HALF; i++) {
        size_t index = from_top ? HALF - 1 - i : i;
        uintptr_t address = low + index * WORD;
        uint64_t value = address < end && kept < MOST_IN_A_HALF
                             ? hr_if_address_or_count(stack_word(stack, address))
                             : HR_WITHHELD;
        values[index] = value == 0 && ++zeros > MOST_ZEROS ? HR_WITHHELD : value;
        kept += values[index] != HR_WITHHELD;
    }
}

uint64_t hr_read_frame(const struct hr_slot *slot, struct hr_walk *walk, const ucontext_t *context,
                       uint64_t values[HR_POSITIONS]) {
    uintptr_t own_low = HR_LOAD(slot->stack_low), own_high = HR_LOAD(slot->stack_high);
    bool was_here = walk->stack.own_low == own_low && walk->stack.own_high == own_high;
    uintptr_t outermost = was_here && walk->is_complete ? hr_walk_sp(walk) : own_high;
    struct hr_readable pages = was_here ? walk->stack.own_pages : (struct hr_readable){0};
    hr_walk_from_signal(walk, context);
    hr_view_stack(&walk->stack, own_low, own_high);
    walk->stack.own_pages = pages;
    for (size_t i = 0; i < HR_SAMPLED_REGISTERS; i++)
        values[HR_AT_REGISTERS + i] = hr_if_address_or_count(walk->registers.values[i]);

    uintptr_t sp = hr_walk_sp(walk), caller = 0;
    if (hr_modules_hold()) {
        caller = hr_walk_step(walk) && hr_walk_sp(walk) > sp ? walk->pc : 0;
        hr_modules_release();
    }
    uintptr_t low = sp - (uintptr_t)HR_WORDS_BELOW_STACK * WORD;
    uintptr_t end = (caller ? hr_walk_sp(walk) : sp + (uintptr_t)GUESSED_FRAME_WORDS * WORD) +
                    (uintptr_t)ARGUMENT_WORDS * WORD;
    uintptr_t words = (end - low) / WORD;
    uintptr_t skipped = words > HR_WINDOW_WORDS ? words - HR_WINDOW_WORDS : 0;
    values[HR_AT_SKIPPED] = skipped ? hr_if_address_or_count(skipped) : HR_WITHHELD;
    read_half(&walk->stack, low, end, false, values + HR_AT_WINDOW);
    read_half(&walk->stack, low + (HALF + skipped) * WORD, end, true, values + HR_AT_WINDOW + HALF);

    /* Whatever repeats a function keeps its count in the frames above it. */
    uint64_t hash = caller;
    for (uintptr_t at = end; at < outermost && at - end < (uintptr_t)CALLERS_WORDS * WORD;
         at += WORD)
        hash = 31 * hash + stack_word(&walk->stack, at);
    return hash;
}
