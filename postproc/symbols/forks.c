#include "postproc/symbols/forks.h"

#include "postproc/symbols/instructions.h"

#include <glib.h>

#define FORK_PREFIX "GOMP_parallel"

/* Between taking a body's address and passing it on, a compiler stores the shared variables. */
enum { MAX_BYTES_BEFORE_FORK = 1024 };
/* A search around a function that is no body may read megabytes, and call paths bring thousands of
 * those. After so many, it is cheaper to read all the code once. */
enum { MAX_VAIN_SEARCHES = 16 };

struct hr_forks {
    const struct hr_image *image;
    struct hr_extents *extents;
    GArray *entries; /* The addresses through which the module forks. NULL until needed. */
    int vain_searches;
    GHashTable *candidates; /* Addresses that are taken shortly before a fork. NULL until needed. */
};

struct hr_forks *hr_forks_new(const struct hr_image *image, struct hr_extents *extents) {
    return g_memdup2(&(struct hr_forks){.image = image, .extents = extents},
                     sizeof(struct hr_forks));
}

void hr_forks_free(struct hr_forks *forks) {
    g_clear_pointer(&forks->entries, g_array_unref);
    g_clear_pointer(&forks->candidates, g_hash_table_unref);
    g_free(forks);
}

static bool is_entry(const struct hr_forks *forks, uint64_t address) {
    for (guint i = 0; i < forks->entries->len; i++)
        if (g_array_index(forks->entries, uint64_t, i) == address)
            return true;
    return false;
}

static GHashTable *list_candidates(const struct hr_forks *forks, uint64_t address_in_code) {
    GHashTable *candidates = g_hash_table_new(NULL, NULL);
    struct hr_segment code;
    if (!hr_image_segment(forks->image, address_in_code, &code))
        return candidates;
    struct hr_branch branch;
    for (uint64_t next = code.start;
         hr_next_branch(forks->image, &next, code.start + code.size, &branch);) {
        if (!branch.target || !is_entry(forks, branch.target))
            continue;
        uint64_t at = next - code.start;
        for (uint64_t operand = at - MIN(at, MAX_BYTES_BEFORE_FORK); operand < at; operand++)
            g_hash_table_add(candidates, GSIZE_TO_POINTER(hr_operand_address(&code, operand)));
    }
    return candidates;
}

static bool search_around(const struct hr_forks *forks, uint64_t body, struct hr_extent *forker) {
    uint64_t reference = hr_nearest_reference(forks->image, body);
    if (!reference || !hr_extent_at(forks->extents, reference, forker))
        return false;
    uint64_t end = MIN(reference + MAX_BYTES_BEFORE_FORK, forker->start + forker->size);
    for (uint64_t at = reference; at < end; at++) {
        uint64_t target = hr_branch_target(forks->image, at);
        struct hr_extent callee;
        if (target && hr_extent_at(forks->extents, target, &callee) && callee.start == target)
            return is_entry(forks, target);
    }
    return false;
}

bool hr_find_forker(struct hr_forks *forks, uint64_t body, struct hr_extent *forker) {
    if (!forks->entries)
        forks->entries = hr_starts_named(forks->extents, FORK_PREFIX);
    if (forks->entries->len == 0)
        return false;
    if (!forks->candidates && forks->vain_searches >= MAX_VAIN_SEARCHES)
        forks->candidates = list_candidates(forks, body);
    if (forks->candidates && !g_hash_table_contains(forks->candidates, GSIZE_TO_POINTER(body)))
        return false;
    bool found = search_around(forks, body, forker);
    forks->vain_searches += !found;
    return found;
}
