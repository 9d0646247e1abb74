/* The values that a loop's symbols had in the iteration that a sample interrupted. */
#ifndef HR_POSTPROC_REGISTERS_SOLUTION_H
#define HR_POSTPROC_REGISTERS_SOLUTION_H

#include "postproc/registers/formulas.h"
#include "postproc/registers/sample.h"

#define HR_FIRST_STAND_IN (INT64_C(1) << HR_VALUE_BITS)

struct hr_solution {
    GHashTable *values; /* From symbol to uint64_t. */
    /* Likewise from other samples, or stand-ins (homes.h). They serve only for addresses, since a
     * count changes more often than the pointer to an array. */
    GHashTable *borrowed;
};

/* The sample fell before `instruction`. */
struct hr_solution hr_solve(const struct hr_formulas *formulas, int instruction,
                            const struct hr_whole_sample *sample);
void hr_solution_free(struct hr_solution *solution);

/* A pointer that the loop loads from the heap shows only in samples that find it in a register.
 * Where those of one thread all agree on it, this gives it to the others. */
void hr_share_invariants(const struct hr_formulas *formulas, struct hr_solution *solutions,
                         size_t count);

/* False if some symbol of the formula has no value. */
bool hr_value_of(const struct hr_solution *solution, const struct hr_formula *formula,
                 int64_t *value);

/* The same, but with borrowed values. */
bool hr_address_of(const struct hr_solution *solution, const struct hr_formula *formula,
                   int64_t *address);

#endif
