#include "postproc/registers/solution.h"

enum { AGREEING_SAMPLES = 3, ROUNDS = 3 };

static bool find_in(GHashTable *table, int symbol, uint64_t *value) {
    void *found = NULL;
    bool is_known =
        table && g_hash_table_lookup_extended(table, GINT_TO_POINTER(symbol), NULL, &found);
    *value = GPOINTER_TO_SIZE(found);
    return is_known;
}

static bool look_up(const struct hr_solution *solution, int symbol, uint64_t *value) {
    return find_in(solution->values, symbol, value);
}

bool hr_address_of(const struct hr_solution *solution, const struct hr_formula *formula,
                   int64_t *address) {
    uint64_t sum = formula->constant, term;
    for (int i = 0; i < formula->count; i++) {
        if (look_up(solution, formula->symbols[i], &term))
            sum += formula->factors[i] * term;
        else if (find_in(solution->borrowed, formula->symbols[i], &term))
            sum += (int64_t)term >= HR_FIRST_STAND_IN ? term : formula->factors[i] * term;
        else
            return false;
    }
    *address = (int64_t)sum;
    return true;
}

bool hr_value_of(const struct hr_solution *solution, const struct hr_formula *formula,
                 int64_t *value) {
    return hr_address_of(&(struct hr_solution){.values = solution->values}, formula, value);
}

/* Learns from `formula` = `value` if that has one unknown. */
static void solve_equation(struct hr_solution *solution, const struct hr_formula *formula,
                           uint64_t value) {
    int unknown = -1;
    uint64_t rest = value - formula->constant, term;
    for (int i = 0; i < formula->count; i++) {
        if (look_up(solution, formula->symbols[i], &term))
            rest -= formula->factors[i] * term;
        else if (unknown < 0)
            unknown = i;
        else
            return;
    }
    if (unknown < 0 || formula->symbols[unknown] == HR_UNFOLLOWED || (int64_t)rest == INT64_MIN)
        return;
    int64_t factor = (int64_t)formula->factors[unknown];
    if ((int64_t)rest % factor == 0)
        g_hash_table_insert(solution->values, GINT_TO_POINTER(formula->symbols[unknown]),
                            GSIZE_TO_POINTER((int64_t)rest / factor));
}

struct hr_solution hr_solve(const struct hr_formulas *formulas, int instruction,
                            const struct hr_whole_sample *sample) {
    struct hr_solution solution = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    struct hr_formula places[HR_MAX_PLACES];
    hr_formulas_before(formulas, instruction, places);
    uint64_t values[HR_MAX_PLACES] = {[HR_COMPARED] = HR_WITHHELD, [HR_UNFOLLOWED] = HR_WITHHELD};
    for (int place = 0; place < HR_FIRST_VECTOR; place++)
        values[place] = hr_sampled_register(sample, place);
    for (int place = HR_FIRST_SLOT; place < formulas->place_count; place++) {
        const struct hr_slot_place *slot = &formulas->slots[place];
        values[place] =
            slot->base == HR_NO_REGISTER || values[slot->base] == HR_WITHHELD
                ? HR_WITHHELD
                : hr_sampled_memory(sample, values[slot->base] + (uint64_t)slot->displacement,
                                    slot->bytes);
    }
    /* Plain copies go first, as arithmetic on 32 bits may have wrapped. */
    for (int round = 0; round <= ROUNDS; round++)
        for (int place = 0; place < formulas->place_count; place++)
            if (values[place] != HR_WITHHELD &&
                (round > 0 || (places[place].count == 1 && places[place].constant == 0)))
                solve_equation(&solution, &places[place], values[place]);
    return solution;
}

void hr_solution_free(struct hr_solution *solution) {
    g_hash_table_unref(solution->values);
    g_hash_table_unref(solution->borrowed);
}

static void share(int symbol, struct hr_solution *solutions, size_t count) {
    uint64_t agreed = 0, value;
    size_t seen = 0;
    for (size_t i = 0; i < count; i++)
        if (look_up(&solutions[i], symbol, &value)) {
            if (seen++ && value != agreed)
                return;
            agreed = value;
        }
    for (size_t i = 0; seen >= AGREEING_SAMPLES && seen < count && i < count; i++)
        g_hash_table_insert(solutions[i].values, GINT_TO_POINTER(symbol), GSIZE_TO_POINTER(agreed));
}

void hr_share_invariants(const struct hr_formulas *formulas, struct hr_solution *solutions,
                         size_t count) {
    g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    void *symbol;
    for (size_t i = 0; i < count; i++)
        for (g_hash_table_iter_init(&each, solutions[i].values);
             g_hash_table_iter_next(&each, &symbol, NULL);)
            g_hash_table_add(symbols, symbol);
    for (g_hash_table_iter_init(&each, symbols); g_hash_table_iter_next(&each, &symbol, NULL);)
        if (hr_is_invariant(formulas, GPOINTER_TO_INT(symbol)))
            share(GPOINTER_TO_INT(symbol), solutions, count);
}
