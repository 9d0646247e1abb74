#include "postproc/registers/formulas.h"

enum { MAX_BLOCKS = 512 };

__extension__ typedef unsigned __int128 place_set;
#define PLACE(number) ((place_set)1 << (number))

/* After the places come two symbols for each instruction, its result and what it loads, and then
 * one for each place of each block at which ways with different values meet. */
struct hr_origins {
    place_set changed; /* The places that an iteration leaves different. */
    place_set of[];    /* The places that each instruction's symbols come from. */
};

static struct hr_formula symbol_formula(int symbol) {
    return (struct hr_formula){.count = 1, .symbols = {symbol}, .factors = {1}};
}

static int first_meeting(const struct hr_formulas *formulas) {
    return HR_MAX_PLACES + 2 * formulas->flow->instruction_count;
}

static place_set origin_of_symbol(const struct hr_formulas *formulas, int symbol) {
    if (symbol < HR_MAX_PLACES)
        return PLACE(symbol);
    return symbol < first_meeting(formulas) ? formulas->origins->of[symbol - HR_MAX_PLACES]
                                            : PLACE(HR_UNFOLLOWED);
}

static place_set origin_of(const struct hr_formulas *formulas, const struct hr_formula *formula) {
    place_set origin = 0;
    for (int i = 0; i < formula->count; i++)
        origin |= origin_of_symbol(formulas, formula->symbols[i]);
    return origin;
}

static struct hr_formula new_symbol(const struct hr_formulas *formulas, int number,
                                    place_set origin) {
    formulas->origins->of[number] = origin;
    return symbol_formula(HR_MAX_PLACES + number);
}

static bool is_unfollowed(const struct hr_formula *formula) {
    return formula->count == 1 && formula->symbols[0] == HR_UNFOLLOWED;
}

struct hr_formula hr_formula_add(const struct hr_formula *a, uint64_t factor,
                                 const struct hr_formula *b) {
    struct hr_formula sum = {.constant = a->constant + factor * b->constant};
    if (is_unfollowed(a) || is_unfollowed(b))
        return symbol_formula(HR_UNFOLLOWED);
    for (int i = 0, j = 0; i < a->count || j < b->count;) {
        int symbol =
            MIN(i < a->count ? a->symbols[i] : G_MAXINT, j < b->count ? b->symbols[j] : G_MAXINT);
        uint64_t total = i < a->count && a->symbols[i] == symbol ? a->factors[i++] : 0;
        total += j < b->count && b->symbols[j] == symbol ? factor * b->factors[j++] : 0;
        if (total && sum.count == HR_MAX_TERMS)
            return symbol_formula(HR_UNFOLLOWED);
        if (total) {
            sum.symbols[sum.count] = symbol;
            sum.factors[sum.count++] = total;
        }
    }
    return sum;
}

bool hr_same_terms(const struct hr_formula *a, const struct hr_formula *b) {
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = a->symbols[i] == b->symbols[i] && a->factors[i] == b->factors[i];
    return same;
}

static bool are_equal(const struct hr_formula *a, const struct hr_formula *b) {
    return hr_same_terms(a, b) && a->constant == b->constant;
}

static struct hr_formula evaluate(const struct hr_linear *linear, const struct hr_formula *places,
                                  const struct hr_formula *memory) {
    struct hr_formula sum = {.constant = (uint64_t)linear->constant};
    for (int i = 0; i < 2; i++) {
        int place = (int)linear->registers[i];
        if (place >= HR_FIRST_VECTOR && place != HR_MEMORY)
            return symbol_formula(HR_UNFOLLOWED);
        if (place != HR_NO_REGISTER)
            sum = hr_formula_add(&sum, (uint64_t)linear->factors[i],
                                 place == HR_MEMORY ? memory : &places[place]);
    }
    return sum;
}

struct hr_formula hr_formula_of_address(const struct hr_linear *address,
                                        const struct hr_formula *places) {
    return evaluate(address, places, &places[HR_UNFOLLOWED]);
}

/* The place of an instruction's memory operand, or `place_count` if it has none. */
static int slot_of(const struct hr_formulas *formulas, const struct hr_instruction *instruction) {
    const struct hr_linear *address = &instruction->address;
    if (!instruction->memory_bytes || address->registers[1] != HR_NO_REGISTER)
        return formulas->place_count;
    int place = HR_FIRST_SLOT;
    while (place < formulas->place_count &&
           (formulas->slots[place].base != address->registers[0] ||
            formulas->slots[place].displacement != address->constant))
        place++;
    return place;
}

static place_set origin_of_reads(const struct hr_formulas *formulas, uint64_t reads,
                                 const struct hr_formula *places, const struct hr_formula *loaded) {
    place_set origin = reads & HR_BIT(HR_MEMORY) ? origin_of(formulas, loaded) : 0;
    for (int place = 0; place < HR_FIRST_VECTOR; place++)
        if (reads & HR_BIT(place))
            origin |= origin_of(formulas, &places[place]);
    bool reads_others = (reads & ~HR_BIT(HR_MEMORY)) >> HR_FIRST_VECTOR;
    return reads_others ? origin | PLACE(HR_UNFOLLOWED) : origin;
}

void hr_formulas_run(const struct hr_formulas *formulas, int index, struct hr_formula *places) {
    const struct hr_instruction *instruction = &formulas->flow->instructions[index];
    const struct hr_formula unfollowed = symbol_formula(HR_UNFOLLOWED);
    int slot = slot_of(formulas, instruction);
    struct hr_formula loaded = slot < formulas->place_count ? places[slot] : unfollowed;
    if (instruction->memory_bytes && slot == formulas->place_count) {
        struct hr_formula address = hr_formula_of_address(&instruction->address, places);
        loaded = new_symbol(formulas, 2 * index + 1, origin_of(formulas, &address));
    }
    bool is_linear = instruction->is_linear || instruction->compares;
    struct hr_formula result =
        is_linear ? evaluate(&instruction->result, places, &loaded) : (struct hr_formula){0};
    uint64_t written = instruction->writes & (HR_BIT(HR_FIRST_VECTOR) - 1);
    if (written & (written - 1)) /* As by a call or a division. */
        result = unfollowed;
    else if (!instruction->clears && (!is_linear || is_unfollowed(&result)))
        result = new_symbol(formulas, 2 * index,
                            instruction->reads
                                ? origin_of_reads(formulas, instruction->reads, places, &loaded)
                                : PLACE(HR_UNFOLLOWED));
    for (int place = 0; place < HR_FIRST_VECTOR; place++)
        if (written & HR_BIT(place))
            places[place] = result;
    if (instruction->writes & HR_BIT(HR_FLAGS))
        places[HR_COMPARED] = result;
    if ((instruction->writes & HR_BIT(HR_MEMORY)) && slot < formulas->place_count)
        places[slot] = result;
}

void hr_formulas_before(const struct hr_formulas *formulas, int instruction,
                        struct hr_formula places[HR_MAX_PLACES]) {
    int block = formulas->flow->block_of[instruction];
    memcpy(places, formulas->at_block[block], (size_t)formulas->place_count * sizeof *places);
    for (int at = formulas->flow->blocks[block].first; at < instruction; at++)
        hr_formulas_run(formulas, at, places);
}

static void add_slot(struct hr_formulas *formulas, const struct hr_instruction *instruction) {
    const struct hr_linear *address = &instruction->address;
    int8_t base = address->registers[0];
    if (instruction->work == HR_WORK_INTEGER && instruction->memory_bytes >= 4 &&
        address->registers[1] == HR_NO_REGISTER &&
        (base == HR_NO_REGISTER || !(formulas->written & HR_BIT(base))) &&
        formulas->place_count < HR_MAX_PLACES &&
        slot_of(formulas, instruction) == formulas->place_count)
        formulas->slots[formulas->place_count++] =
            (struct hr_slot_place){base, address->constant, instruction->memory_bytes};
}

static void find_places(struct hr_formulas *formulas) {
    const struct hr_flow *flow = formulas->flow;
    const GArray *blocks = flow->loops[formulas->loop].blocks;
    for (guint i = 0; i < blocks->len; i++) {
        const struct hr_block *block = &flow->blocks[g_array_index(blocks, int, i)];
        for (int at = block->first; at < block->first + block->count; at++)
            formulas->written |= flow->instructions[at].writes;
    }
    formulas->place_count = HR_FIRST_SLOT;
    for (int at = 0; at < flow->instruction_count; at++)
        if (flow->blocks[flow->block_of[at]].loop == formulas->loop)
            add_slot(formulas, &flow->instructions[at]);
}

static struct hr_formula meeting_symbol(const struct hr_formulas *formulas, int block, int place) {
    return symbol_formula(first_meeting(formulas) + block * HR_MAX_PLACES + place);
}

/* Brings the places along one more way into a block. The header's entry is for the loop's end. */
static void meet(struct hr_formulas *formulas, int block, const struct hr_formula *places) {
    struct hr_formula **known = &formulas->at_block[block];
    if (!*known)
        *known = g_memdup2(places, (size_t)formulas->place_count * sizeof *places);
    for (int place = 0; place < formulas->place_count; place++)
        if (!are_equal(&(*known)[place], &places[place]))
            (*known)[place] = meeting_symbol(formulas, block, place);
}

/* The step that a block is part of: itself, or the header of an inner loop. -1 outside the loop. */
static int step_with(const struct hr_formulas *formulas, int block) {
    const struct hr_flow *flow = formulas->flow;
    for (int inner = flow->blocks[block].loop; inner != formulas->loop;
         inner = flow->loops[inner].parent) {
        if (inner == HR_NO_LOOP)
            return -1;
        block = flow->loops[inner].header;
    }
    return block;
}

/* The steps that a step leads to, once for each edge. */
static GArray *next_steps(const struct hr_formulas *formulas, int step) {
    const struct hr_flow *flow = formulas->flow;
    int holder = flow->blocks[step].loop;
    const GArray *inner = holder == formulas->loop ? NULL : flow->loops[holder].blocks;
    GArray *next = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < (inner ? inner->len : 1); i++) {
        const struct hr_block *block = &flow->blocks[inner ? g_array_index(inner, int, i) : step];
        for (int edge = 0; edge < block->edge_count; edge++) {
            int to = step_with(formulas, flow->edges[block->first_edge + edge]);
            if (to >= 0 && !(inner && to == step))
                g_array_append_val(next, to);
        }
    }
    return next;
}

/* For each step, how many of the loop's edges lead to it. */
static int *count_ways_in(const struct hr_formulas *formulas) {
    int *ways = g_new0(int, formulas->flow->block_count);
    for (int block = 0; block < formulas->flow->block_count; block++) {
        g_autoptr(GArray) next =
            step_with(formulas, block) == block ? next_steps(formulas, block) : NULL;
        for (guint i = 0; next && i < next->len; i++)
            ways[g_array_index(next, int, i)]++;
    }
    return ways;
}

static void pass_inner_loop(const struct hr_formulas *formulas, int header,
                            struct hr_formula *places) {
    const struct hr_flow *flow = formulas->flow;
    const GArray *blocks = flow->loops[flow->blocks[header].loop].blocks;
    place_set written = PLACE(HR_COMPARED);
    for (guint i = 0; i < blocks->len; i++) {
        const struct hr_block *block = &flow->blocks[g_array_index(blocks, int, i)];
        for (int at = block->first; at < block->first + block->count; at++) {
            const struct hr_instruction *instruction = &flow->instructions[at];
            int slot = slot_of(formulas, instruction);
            written |= instruction->writes & (HR_BIT(HR_FIRST_VECTOR) - 1);
            if ((instruction->writes & HR_BIT(HR_MEMORY)) && slot < formulas->place_count)
                written |= PLACE(slot);
        }
    }
    for (int place = 0; place < formulas->place_count; place++)
        if (written & PLACE(place))
            places[place] = meeting_symbol(formulas, header, place);
}

static void run_block(const struct hr_formulas *formulas, const struct hr_block *block,
                      struct hr_formula *places) {
    for (int at = block->first; at < block->first + block->count; at++) {
        const struct hr_instruction *instruction = &formulas->flow->instructions[at];
        if (instruction->work == HR_WORK_INTEGER && instruction->memory_bytes) {
            struct hr_formula address = hr_formula_of_address(&instruction->address, places);
            g_hash_table_insert(formulas->loaded_from, GINT_TO_POINTER(HR_MAX_PLACES + 2 * at + 1),
                                g_memdup2(&address, sizeof address));
        }
        hr_formulas_run(formulas, at, places);
    }
}

/* Takes each step after all that lead to it. */
static void run_loop(struct hr_formulas *formulas) {
    const struct hr_flow *flow = formulas->flow;
    int header = flow->loops[formulas->loop].header;
    size_t size = (size_t)formulas->place_count * sizeof(struct hr_formula);
    g_autofree int *ways = count_ways_in(formulas);
    struct hr_formula first[HR_MAX_PLACES], places[HR_MAX_PLACES];
    for (int place = 0; place < HR_MAX_PLACES; place++)
        first[place] = symbol_formula(place);
    int ready[MAX_BLOCKS] = {header};
    for (int done = 0, count = 1; done < count; done++) {
        int step = ready[done];
        memcpy(places, done ? formulas->at_block[step] : first, size);
        if (flow->blocks[step].loop == formulas->loop)
            run_block(formulas, &flow->blocks[step], places);
        else
            pass_inner_loop(formulas, step, places);
        g_autoptr(GArray) next = next_steps(formulas, step);
        for (guint i = 0; i < next->len; i++) {
            int to = g_array_index(next, int, i);
            meet(formulas, to, places);
            if (--ways[to] == 0 && to != header)
                ready[count++] = to;
        }
    }
    memcpy(formulas->at_end, formulas->at_block[header], size);
    memcpy(formulas->at_block[header], first, size);
    formulas->origins->changed = PLACE(HR_UNFOLLOWED);
    for (int place = 0; place < formulas->place_count; place++)
        if (!are_equal(&formulas->at_end[place], &first[place]))
            formulas->origins->changed |= PLACE(place);
}

struct hr_formulas *hr_formulas_new(const struct hr_flow *flow, int loop) {
    /* The deepest loops may hold cycles that are no loops of their own. */
    if (flow->loops[loop].depth >= HR_MAX_LOOP_DEPTH || flow->loops[loop].blocks->len > MAX_BLOCKS)
        return NULL;
    struct hr_formulas *formulas = g_new0(struct hr_formulas, 1);
    formulas->flow = flow;
    formulas->loop = loop;
    formulas->at_block = g_new0(struct hr_formula *, flow->block_count);
    formulas->origins = g_malloc0(sizeof(struct hr_origins) +
                                  2 * (size_t)flow->instruction_count * sizeof(place_set));
    formulas->loaded_from = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    find_places(formulas);
    run_loop(formulas);
    return formulas;
}

void hr_formulas_free(struct hr_formulas *formulas) {
    for (int block = 0; block < formulas->flow->block_count; block++)
        g_free(formulas->at_block[block]);
    g_free(formulas->at_block);
    g_free(formulas->origins);
    g_hash_table_unref(formulas->loaded_from);
    g_free(formulas);
}

bool hr_is_invariant(const struct hr_formulas *formulas, int symbol) {
    return !(origin_of_symbol(formulas, symbol) & formulas->origins->changed);
}

bool hr_home_of(const struct hr_formulas *formulas, int symbol, struct hr_formula *address) {
    if (symbol >= HR_FIRST_SLOT && symbol < formulas->place_count) {
        const struct hr_slot_place *slot = &formulas->slots[symbol];
        *address =
            slot->base == HR_NO_REGISTER ? (struct hr_formula){0} : symbol_formula(slot->base);
        address->constant = (uint64_t)slot->displacement;
        return true;
    }
    const struct hr_formula *found =
        g_hash_table_lookup(formulas->loaded_from, GINT_TO_POINTER(symbol));
    if (found)
        *address = *found;
    return found;
}

/* Of a place that each iteration adds an invariant to. */
static bool step_of_induction(const struct hr_formulas *formulas, int symbol,
                              struct hr_formula *step) {
    *step = (struct hr_formula){0};
    if (hr_is_invariant(formulas, symbol))
        return true;
    if (symbol >= HR_MAX_PLACES || symbol == HR_UNFOLLOWED)
        return false;
    struct hr_formula first = symbol_formula(symbol);
    *step = hr_formula_add(&formulas->at_end[symbol], UINT64_MAX, &first);
    return !(origin_of(formulas, step) & formulas->origins->changed);
}

/* Also of a place that trails such places by an iteration. */
static bool step_of_symbol(const struct hr_formulas *formulas, int symbol,
                           struct hr_formula *step) {
    if (step_of_induction(formulas, symbol, step))
        return true;
    if (symbol >= HR_MAX_PLACES)
        return false;
    const struct hr_formula *last = &formulas->at_end[symbol];
    *step = (struct hr_formula){0};
    for (int i = 0; i < last->count; i++) {
        struct hr_formula part;
        if (!step_of_induction(formulas, last->symbols[i], &part))
            return false;
        *step = hr_formula_add(step, last->factors[i], &part);
    }
    return true;
}

bool hr_step_of(const struct hr_formulas *formulas, const struct hr_formula *formula,
                struct hr_formula *step) {
    *step = (struct hr_formula){0};
    for (int i = 0; i < formula->count; i++) {
        struct hr_formula part;
        if (!step_of_symbol(formulas, formula->symbols[i], &part))
            return false;
        *step = hr_formula_add(step, formula->factors[i], &part);
    }
    return !is_unfollowed(step);
}
