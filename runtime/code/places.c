#include "runtime/code/places.h"

#include "runtime/base/memory.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/sanitizers.h"
#include "runtime/code/modules.h"

#include <string.h>

bool hr_places_create(struct hr_places *places, size_t row_size, int capacity_bits, int kinds) {
    size_t capacity = (size_t)1 << capacity_bits;
    size_t index_bytes = 2 * capacity * sizeof *places->index;
    size_t row_bytes = (capacity + (size_t)kinds) * row_size;
    char *memory = hr_allocate(index_bytes + row_bytes + (size_t)kinds * sizeof *places->others);
    if (!memory)
        return false;
    places->index_bits = capacity_bits + 1;
    places->index = (struct hr_place_entry *)memory;
    places->rows = memory + index_bytes;
    places->row_size = row_size;
    places->capacity = capacity;
    places->others = (struct hr_place **)(memory + index_bytes + row_bytes);
    return true;
}

static struct hr_place *append(struct hr_places *places, struct hr_place place) {
    struct hr_place *row = (struct hr_place *)(places->rows + places->count * places->row_size);
    *row = place;
    HR_PUBLISH(places->count, places->count + 1);
    return row;
}

static struct hr_place *other_row(struct hr_places *places, int kind) {
    if (!places->others[kind])
        places->others[kind] =
            append(places, (struct hr_place){.kind = kind, .category = HR_CATEGORY_OTHER});
    return places->others[kind];
}

static struct hr_place *row_for(struct hr_places *places, uintptr_t address, int kind) {
    hr_sanitizer_look_away(true);
    struct hr_place place = hr_locate(address);
    hr_sanitizer_look_away(false);
    place.kind = kind;
    /* A module that is loaded again gets its old rows back. */
    for (size_t i = 0; places->unloads && i < places->count; i++) {
        struct hr_place *row = hr_places_row(places, i);
        if (row->module == place.module && row->offset == place.offset && row->kind == kind)
            return row;
    }
    return place.module && places->count < places->capacity ? append(places, place)
                                                            : other_row(places, kind);
}

struct addition {
    struct hr_places *places;
    uintptr_t address;
    int kind;
    struct hr_place *row;
};

static void add(void *request) {
    struct addition *addition = request;
    struct hr_places *places = addition->places;
    uint64_t unloads = HR_LOAD(hr_module_unloads);
    if (places->unloads != unloads) {
        if (places->indexed)
            memset(places->index, 0, 2 * places->capacity * sizeof *places->index);
        places->indexed = 0;
        places->unloads = unloads;
    }
    if (places->indexed == places->capacity) {
        addition->row = other_row(places, addition->kind);
        return;
    }
    addition->row = row_for(places, addition->address, addition->kind);
    uint64_t key = hr_place_key(addition->address, addition->kind);
    *hr_places_probe(places, key) = (struct hr_place_entry){key, addition->row};
    places->indexed++;
}

struct hr_place *hr_places_add(struct hr_places *places, uintptr_t address, int kind) {
    /* With a full table every event comes here, and must make no system call. */
    if (places->indexed == places->capacity && places->others[kind] &&
        places->unloads == HR_LOAD(hr_module_unloads))
        return places->others[kind];
    struct addition addition = {places, address, kind, NULL};
    hr_call_uninterrupted(add, &addition);
    return addition.row;
}
