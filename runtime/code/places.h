/* One thread's bounded table of rows keyed by code address: MPI call sites, parallel regions and
 * counted functions. Rows never move. What does not fit goes to one "other" row for each kind. */
#ifndef HR_PLACES_H
#define HR_PLACES_H

#include "runtime/base/base.h"
#include "runtime/format/categories.h"

/* Every row starts with this. */
struct hr_place {
    uint64_t module, offset;
    int kind;
    enum hr_category category;
};

struct hr_place_entry {
    uint64_t key;
    struct hr_place *row;
};

struct hr_places {
    uint64_t unloads; /* hr_module_unloads when the index was last emptied. */
    int index_bits;
    struct hr_place_entry *index;
    size_t indexed;
    char *rows;
    size_t row_size, count, capacity;
    struct hr_place **others;
};

/* Counts unloaded modules: after one, an address may mean another place. */
HR_EXPORT extern uint64_t hr_module_unloads;

/* Gives zeroed `places` room for 2^capacity_bits places, of kinds below `kinds`. It is never freed.
 */
HR_EXPORT bool hr_places_create(struct hr_places *places, size_t row_size, int capacity_bits,
                                int kinds);

/* The slow path of hr_place_at: may take the loader's lock when it adds a place. */
HR_EXPORT struct hr_place *hr_places_add(struct hr_places *places, uintptr_t address, int kind);

HR_INLINE uint64_t hr_place_key(uintptr_t address, int kind) {
    return address ^ ((uint64_t)(kind + 1) << 52);
}

HR_INLINE struct hr_place_entry *hr_places_probe(const struct hr_places *places, uint64_t key) {
    size_t at = hr_spread(key, places->index_bits);
    while (HR_UNLIKELY(places->index[at].key != key) && places->index[at].key)
        at = (at + 1) & (((size_t)1 << places->index_bits) - 1);
    return &places->index[at];
}

HR_INLINE void *hr_place_at(struct hr_places *places, uintptr_t address, int kind) {
    struct hr_place *row = hr_places_probe(places, hr_place_key(address, kind))->row;
    if (HR_UNLIKELY(!row || places->unloads != HR_LOAD(hr_module_unloads)))
        row = hr_places_add(places, address, kind);
    return row;
}

/* For any thread: the row at a position, or NULL past the last. */
static inline void *hr_places_row(const struct hr_places *places, size_t position) {
    return position < HR_ACQUIRE(places->count) ? places->rows + position * places->row_size : NULL;
}

#endif
