#include "postproc/registers/streams.h"

enum { LINE_BYTES = 64, MAX_STREAMS = 64, MAX_SCATTERED_ADDRESSES = 32 };

struct access {
    struct hr_formula address, step;
    struct hr_formula family; /* Accesses of one stream have the same terms in this. */
    const struct hr_instruction *instruction;
    bool scattered;
};

/* The first of the symbols that the loop loads from the same address. Compilers load the pointer to
 * an array again for each use, in case a store has changed it. */
static int first_alike(const struct hr_formulas *formulas, int symbol) {
    const struct hr_formula *own =
        g_hash_table_lookup(formulas->loaded_from, GINT_TO_POINTER(symbol));
    GHashTableIter each;
    void *other, *home;
    for (g_hash_table_iter_init(&each, formulas->loaded_from);
         own && g_hash_table_iter_next(&each, &other, &home);)
        if (hr_same_terms(own, home) &&
            own->constant == ((const struct hr_formula *)home)->constant)
            symbol = MIN(symbol, GPOINTER_TO_INT(other));
    return symbol;
}

static struct hr_formula invariant_part(const struct hr_formulas *formulas,
                                        const struct hr_formula *address) {
    struct hr_formula part = {0};
    for (int i = 0; i < address->count; i++)
        if (hr_is_invariant(formulas, address->symbols[i])) {
            struct hr_formula term = {
                1, {first_alike(formulas, address->symbols[i])}, .factors = {1}};
            part = hr_formula_add(&part, address->factors[i], &term);
        }
    return part;
}

static void add_access(const struct hr_formulas *formulas, const struct hr_instruction *instruction,
                       const struct hr_formula *places, GArray *accesses) {
    const struct hr_linear *operand = &instruction->address;
    /* Pushes are not followed, so a loop that has some seems to move its stack. */
    bool is_local =
        operand->registers[0] == hr_isa_stack_pointer && operand->registers[1] == HR_NO_REGISTER;
    if (!((instruction->reads | instruction->writes) & HR_BIT(HR_MEMORY)) || is_local)
        return;
    struct access access = {hr_formula_of_address(operand, places), .instruction = instruction};
    access.scattered = !hr_step_of(formulas, &access.address, &access.step);
    access.family = access.scattered ? invariant_part(formulas, &access.address) : access.address;
    if (access.scattered || !hr_is_zero(&access.step))
        g_array_append_val(accesses, access);
}

static int compare_accesses(gconstpointer left, gconstpointer right) {
    int64_t a = (int64_t)((const struct access *)left)->address.constant;
    int64_t b = (int64_t)((const struct access *)right)->address.constant;
    return (a > b) - (a < b);
}

static GArray *list_accesses(const struct hr_formulas *formulas, const bool *runs) {
    const struct hr_flow *flow = formulas->flow;
    GArray *accesses = g_array_new(FALSE, FALSE, sizeof(struct access));
    const GArray *blocks = flow->loops[formulas->loop].blocks;
    struct hr_formula places[HR_MAX_PLACES];
    for (guint i = 0; i < blocks->len; i++) {
        const struct hr_block *block = &flow->blocks[g_array_index(blocks, int, i)];
        if (!runs[block - flow->blocks] || block->loop != formulas->loop)
            continue;
        hr_formulas_before(formulas, block->first, places);
        for (int at = block->first; at < block->first + block->count; at++) {
            add_access(formulas, &flow->instructions[at], places, accesses);
            hr_formulas_run(formulas, at, places);
        }
    }
    g_array_sort(accesses, compare_accesses);
    return accesses;
}

static bool belongs_to(const struct access *first, const struct access *other) {
    uint64_t step = first->step.count ? 0 : first->step.constant;
    uint64_t reach = MAX(LINE_BYTES, MIN(step, -step));
    return other->instruction && first->scattered == other->scattered &&
           hr_same_terms(&first->family, &other->family) &&
           (first->scattered || other->address.constant - first->address.constant < reach);
}

/* Takes the accesses of the stream that `first` begins, and marks them as taken. */
static struct hr_stream take_stream(struct access *first, const struct access *end) {
    struct hr_stream stream = {.row.scattered = first->scattered,
                               .step = first->step,
                               .addresses = g_array_new(FALSE, FALSE, sizeof(struct hr_formula))};
    uint64_t last_line = UINT64_MAX;
    for (struct access *access = first; access < end; access++) {
        if (!belongs_to(first, access))
            continue;
        uint64_t line = (access->address.constant - first->address.constant) / LINE_BYTES;
        if (access == first || (line != last_line && !first->scattered))
            stream.row.line_bytes += LINE_BYTES;
        last_line = line;
        stream.row.loads |= (access->instruction->reads & HR_BIT(HR_MEMORY)) != 0;
        stream.row.stores |= (access->instruction->writes & HR_BIT(HR_MEMORY)) != 0;
        if (stream.addresses->len < MAX_SCATTERED_ADDRESSES)
            g_array_append_val(stream.addresses, access->address);
        access->instruction = NULL;
    }
    return stream;
}

static void clear_stream(void *stream) { g_array_unref(((struct hr_stream *)stream)->addresses); }

GArray *hr_find_streams(const struct hr_formulas *formulas, const bool *runs) {
    g_autoptr(GArray) accesses = list_accesses(formulas, runs);
    GArray *streams = g_array_new(FALSE, FALSE, sizeof(struct hr_stream));
    g_array_set_clear_func(streams, clear_stream);
    for (guint i = 0; i < accesses->len && streams->len <= MAX_STREAMS; i++) {
        struct access *access = &g_array_index(accesses, struct access, i);
        if (!access->instruction)
            continue;
        struct hr_stream stream = take_stream(access, access + (accesses->len - i));
        /* One without addresses stands for those that there is no room for. */
        if (streams->len == MAX_STREAMS)
            g_array_set_size(stream.addresses, 0);
        g_array_append_val(streams, stream);
    }
    return streams;
}
