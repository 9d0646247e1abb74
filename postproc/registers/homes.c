#include "postproc/registers/homes.h"

/* Pointers that lead to pointers are followed this far. */
enum { ROUNDS = 3 };

/* Stand-ins are 256 GiB apart. A sum of five is still exact as a double. */
enum { STAND_IN_SHIFT = 38, STAND_INS = 3067 };

/* A stack is taken to reach this far above its pointer. */
enum { STACK_BYTES = 1 << 20 };

struct home {
    uint64_t key, value; /* The key comes first, for g_int64_hash. */
    bool changes;
};

/* A symbol that a visit's loop loads from the same address in all iterations. */
struct load {
    const struct hr_visit *visit;
    int symbol;
    struct hr_formula address;
};

static uint64_t mix(uint64_t key, uint64_t more) {
    key = (key ^ more) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 32;
}

/* Other functions have other variables at the same address of a stack. The address of a global
 * lacks the place at which its module was loaded. */
static bool key_of(const struct load *load, size_t index, uint64_t *key) {
    const struct hr_whole_sample *sample = load->visit->samples[index];
    int64_t address;
    if (!hr_address_of(&load->visit->solutions[index], &load->address, &address))
        return false;
    uint64_t above = (uint64_t)address - hr_sampled_register(sample, hr_isa_stack_pointer) +
                     HR_WORDS_BELOW_STACK * sizeof(uint64_t);
    *key = mix(mix(0, (uint64_t)sample->row->rank), (uint64_t)address);
    if (load->address.count == 0)
        *key = mix(*key, sample->row->module);
    else if (above < STACK_BYTES)
        *key = mix(mix(*key, load->visit->formulas->flow->instructions->offset),
                   (uint64_t)load->visit->formulas->loop);
    return true;
}

static void add_load(const struct hr_visit *visit, int symbol, GArray *loads) {
    struct load load = {visit, .symbol = symbol};
    if (hr_home_of(visit->formulas, symbol, &load.address) &&
        hr_is_invariant(visit->formulas, symbol))
        g_array_append_val(loads, load);
}

static GArray *list_loads(const struct hr_visit *visits, size_t count) {
    GArray *loads = g_array_new(FALSE, FALSE, sizeof(struct load));
    for (const struct hr_visit *visit = visits; visit < visits + count; visit++) {
        for (int place = HR_FIRST_SLOT; place < visit->formulas->place_count; place++)
            add_load(visit, place, loads);
        GHashTableIter each;
        void *symbol;
        for (g_hash_table_iter_init(&each, visit->formulas->loaded_from);
             g_hash_table_iter_next(&each, &symbol, NULL);)
            add_load(visit, GPOINTER_TO_INT(symbol), loads);
    }
    return loads;
}

static void learn(const struct load *load, GHashTable *homes) {
    for (size_t i = 0; i < load->visit->count; i++) {
        struct home seen = {0};
        void *value;
        if (!g_hash_table_lookup_extended(load->visit->solutions[i].values,
                                          GINT_TO_POINTER(load->symbol), NULL, &value) ||
            !key_of(load, i, &seen.key))
            continue;
        seen.value = GPOINTER_TO_SIZE(value);
        struct home *home = g_hash_table_lookup(homes, &seen);
        if (home)
            home->changes |= home->value != seen.value;
        else
            g_hash_table_add(homes, g_memdup2(&seen, sizeof seen));
    }
}

static void fill_in(const struct load *load, GHashTable *homes) {
    for (size_t i = 0; i < load->visit->count; i++) {
        uint64_t key;
        const struct home *home = key_of(load, i, &key) ? g_hash_table_lookup(homes, &key) : NULL;
        if (home && home->changes)
            g_hash_table_remove(load->visit->solutions[i].borrowed, GINT_TO_POINTER(load->symbol));
        else if (home)
            g_hash_table_insert(load->visit->solutions[i].borrowed, GINT_TO_POINTER(load->symbol),
                                GSIZE_TO_POINTER(home->value));
    }
}

/* Homes that differ, as in an array of pointers to rows, may lead to any number of arrays. */
static void stand_in(const struct load *load, GHashTable *homes) {
    const struct hr_visit *visit = load->visit;
    uint64_t agreed = 0, key;
    size_t seen = 0;
    for (size_t i = 0; i < visit->count; i++) {
        if (g_hash_table_contains(visit->solutions[i].values, GINT_TO_POINTER(load->symbol)))
            return;
        if (!key_of(load, i, &key))
            continue;
        if (seen++ && key != agreed)
            return;
        agreed = key;
    }
    if (2 * seen <= visit->count || g_hash_table_contains(homes, &agreed))
        return;
    uint64_t value = HR_FIRST_STAND_IN + (agreed % STAND_INS << STAND_IN_SHIFT);
    for (size_t i = 0; i < visit->count; i++)
        g_hash_table_insert(visit->solutions[i].borrowed, GINT_TO_POINTER(load->symbol),
                            GSIZE_TO_POINTER(value));
}

void hr_complete_pointers(const struct hr_visit *visits, size_t count) {
    g_autoptr(GArray) list = list_loads(visits, count);
    g_autoptr(GHashTable) homes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    const struct load *loads = (const struct load *)list->data;
    for (size_t i = 0; i < count; i++)
        hr_share_invariants(visits[i].formulas, visits[i].solutions, visits[i].count);
    /* A stand-in may be the way to the home of a pointer that samples do show. */
    for (int round = 0; round < 2 * ROUNDS; round++) {
        for (guint i = 0; round >= ROUNDS && i < list->len; i++)
            stand_in(&loads[i], homes);
        for (guint i = 0; i < list->len; i++)
            learn(&loads[i], homes);
        for (guint i = 0; i < list->len; i++)
            fill_in(&loads[i], homes);
    }
}
