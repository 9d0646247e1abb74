/* Runs every way round a loop once on symbols, so that each register and address is a
 * formula. A symbol stands for what a place held when the iteration began, or for a result that
 * is not linear in those. An inner loop is one step, which leaves new symbols in what it writes. */
#ifndef HR_POSTPROC_REGISTERS_FORMULAS_H
#define HR_POSTPROC_REGISTERS_FORMULAS_H

#include "postproc/flow/flow.h"

/* Places are the general registers, what the flags were set by, one that stands for all that is
 * not followed, and slots: integers in memory at an address that the loop does not change. */
enum { HR_COMPARED = HR_FIRST_VECTOR, HR_UNFOLLOWED, HR_FIRST_SLOT, HR_MAX_PLACES = 128 };

enum { HR_MAX_TERMS = 5 };

/* A sum of multiples of symbols. The arithmetic wraps, as the machine's does. */
struct hr_formula {
    int count;
    int symbols[HR_MAX_TERMS]; /* Rising. Those below HR_MAX_PLACES are places. */
    uint64_t factors[HR_MAX_TERMS], constant;
};

struct hr_slot_place {
    int8_t base;
    int64_t displacement;
    int bytes;
};

struct hr_formulas {
    const struct hr_flow *flow;
    int loop;
    uint64_t written; /* Registers. */
    int place_count;
    struct hr_slot_place slots[HR_MAX_PLACES];
    struct hr_formula *
        *at_block; /* Each place at the start of each block; NULL outside the loop. */
    struct hr_formula at_end[HR_MAX_PLACES];
    struct hr_origins *origins;
    GHashTable *loaded_from; /* From the symbol of an integer that is loaded, to its address. */
};

/* NULL for a loop that has too many blocks. */
struct hr_formulas *hr_formulas_new(const struct hr_flow *flow, int loop);
void hr_formulas_free(struct hr_formulas *formulas);

/* Fills in each place as it is before an instruction of the loop. */
void hr_formulas_before(const struct hr_formulas *formulas, int instruction,
                        struct hr_formula places[HR_MAX_PLACES]);

/* Moves the places past that instruction. */
void hr_formulas_run(const struct hr_formulas *formulas, int instruction,
                     struct hr_formula *places);

/* An address from the places before its instruction. */
struct hr_formula hr_formula_of_address(const struct hr_linear *address,
                                        const struct hr_formula *places);

/* a + factor * b */
struct hr_formula hr_formula_add(const struct hr_formula *a, uint64_t factor,
                                 const struct hr_formula *b);

/* Whether they differ at most in their constants. */
bool hr_same_terms(const struct hr_formula *a, const struct hr_formula *b);

/* Whether a symbol has the same value in every iteration. */
bool hr_is_invariant(const struct hr_formulas *formulas, int symbol);

/* The address from which the loop loads a symbol. False if it does not. */
bool hr_home_of(const struct hr_formulas *formulas, int symbol, struct hr_formula *address);

/* What a formula grows by in each iteration, in invariant symbols. False if that is not fixed. */
bool hr_step_of(const struct hr_formulas *formulas, const struct hr_formula *formula,
                struct hr_formula *step);

static inline bool hr_is_zero(const struct hr_formula *formula) {
    return formula->count == 0 && formula->constant == 0;
}

#endif
