/* Finds the test that ends a loop, and from it how far a sample was from the start and the end. */
#ifndef HR_POSTPROC_REGISTERS_COUNTER_H
#define HR_POSTPROC_REGISTERS_COUNTER_H

#include "postproc/registers/solution.h"

enum { HR_MAX_EXITS = 4 };

/* The loop ends here when `difference` reaches zero, or passes it. */
struct hr_counted_exit {
    struct hr_formula difference, step;
    struct hr_formula first; /* The difference in the first iteration, if `has_first`. */
    bool has_first, is_narrow, stays_if_equal;
    bool comes_first; /* Before the loop's work, so that the last test begins no iteration. */
};

/* No exits if the loop may also end on a test of its data, other than one for an error. */
struct hr_counter_of_loop {
    struct hr_counted_exit exits[HR_MAX_EXITS];
    int exit_count;
    bool checks_for_errors; /* It has exits that lead straight to a call. */
};

/* `runs` says which blocks count. */
struct hr_counter_of_loop hr_find_counter(const struct hr_formulas *formulas, const bool *runs);

/* Sets `left` and `trips`. */
void hr_read_counter(const struct hr_counter_of_loop *counter, const struct hr_solution *solution,
                     struct hr_loop_sample *sample);

/* Takes the counts back unless the samples of a thread show that no such exit was taken. */
void hr_check_counts(const struct hr_counter_of_loop *counter, struct hr_loop_sample *samples,
                     size_t count);

#endif
