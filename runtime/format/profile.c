#include "runtime/format/profile.h"

#include "runtime/format/heap.h"
#include "runtime/format/sort.h"

#include <stdlib.h>
#include <string.h>

enum { TEXT_BLOCK_BYTES = 4 * HR_MAX_TEXT };

struct hr_text_block {
    struct hr_text_block *older;
    const char *latest;
    size_t used;
    char bytes[TEXT_BLOCK_BYTES];
};

void hr_profile_free(struct hr_profile *profile) {
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        if (profile->tables[table].rows != HR_SKIPPED_ROWS)
            hr_heap_free(profile->tables[table].rows);
    while (profile->text) {
        struct hr_text_block *older = profile->text->older;
        hr_heap_free(profile->text);
        profile->text = older;
    }
    memset(profile, 0, sizeof *profile);
}

static const char **text_in(void *rows, const struct hr_table_schema *schema, size_t row,
                            size_t column) {
    return (const char **)((char *)rows + row * schema->row_size + schema->columns[column].offset);
}

void *hr_profile_add(struct hr_profile *profile, enum hr_table_id table, size_t count) {
    const struct hr_table_schema *schema = &hr_schema[table];
    struct hr_rows *rows = &profile->tables[table];
    if (!rows->rows || count > rows->capacity - rows->count) {
        size_t capacity = rows->count + (count > rows->count / 2 ? count : rows->count / 2) + 1;
        void *grown =
            capacity > count ? hr_heap_resize(rows->rows, capacity, schema->row_size) : NULL;
        if (!grown) {
            profile->out_of_memory = true;
            return NULL;
        }
        rows->rows = grown;
        rows->capacity = capacity;
    }
    char *added = (char *)rows->rows + rows->count * schema->row_size;
    rows->count += count;
    memset(added, 0, count * schema->row_size);
    for (size_t column = 0; column < schema->column_count; column++)
        for (size_t row = 0; schema->columns[column].type == HR_TEXT && row < count; row++)
            *text_in(added, schema, row, column) = "";
    return added;
}

const char *hr_profile_text(struct hr_profile *profile, const char *text) {
    if (!text || !*text)
        return "";
    struct hr_text_block *block = profile->text;
    /* Neighbouring rows mostly name the same file or host. */
    if (block && strcmp(block->latest, text) == 0)
        return block->latest;
    size_t length = strnlen(text, HR_MAX_TEXT - 1);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    if (!block || block->used + length >= TEXT_BLOCK_BYTES) {
        block = hr_heap_resize(NULL, 1, sizeof *block);
        if (!block) {
            profile->out_of_memory = true;
            return "";
        }
        block->older = profile->text;
        block->used = 0;
        profile->text = block;
    }
    char *copy = memcpy(block->bytes + block->used, text, length);
    copy[length] = '\0';
    block->used += length + 1;
    return block->latest = copy;
}

void hr_profile_note(struct hr_profile *profile, enum hr_note_effect effect, const char *topic,
                     const char *text) {
    struct hr_note *note = HR_ADD(profile, notes);
    if (note)
        *note = (struct hr_note){.topic = hr_profile_text(profile, topic),
                                 .text = hr_profile_text(profile, text),
                                 .effect = (int32_t)effect};
}

static void copy_table(struct hr_profile *into, const struct hr_profile *from,
                       enum hr_table_id table) {
    const struct hr_table_schema *schema = &hr_schema[table];
    size_t count = from->tables[table].count;
    void *added = count ? hr_profile_add(into, table, count) : NULL;
    if (!added)
        return;
    memcpy(added, from->tables[table].rows, count * schema->row_size);
    for (size_t column = 0; column < schema->column_count; column++)
        for (size_t row = 0; schema->columns[column].type == HR_TEXT && row < count; row++) {
            const char **text = text_in(added, schema, row, column);
            *text = hr_profile_text(into, *text);
        }
}

bool hr_profile_merge(struct hr_profile *into, const struct hr_profile *from,
                      bool with_rank_tables) {
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        enum hr_scope scope = hr_schema[table].scope;
        if (scope == HR_SCOPE_SHARED || (scope == HR_SCOPE_RANK && with_rank_tables) ||
            (scope == HR_SCOPE_FIRST && into->tables[table].count == 0))
            copy_table(into, from, table);
    }
    return !into->out_of_memory;
}

#define ORDER(type, a, b)                                                                          \
    ((*(const type *)(a) > *(const type *)(b)) - (*(const type *)(a) < *(const type *)(b)))

static int compare_values(const struct hr_column_schema *column, const void *a, const void *b) {
    switch (column->type) {
    case HR_I32:
        return ORDER(int32_t, a, b);
    case HR_I64:
        return ORDER(int64_t, a, b);
    case HR_U64:
        return ORDER(uint64_t, a, b);
    case HR_TEXT:
        return strcmp(*(const char *const *)a, *(const char *const *)b);
    default: /* By bytes, so that NaN equals NaN. */
        return memcmp(a, b, hr_type_size(column->type));
    }
}

static int compare_rows(const void *a, const void *b, void *table_schema) {
    const struct hr_table_schema *schema = table_schema;
    int order = 0;
    for (size_t i = 0; order == 0 && i < schema->column_count; i++) {
        const struct hr_column_schema *column = &schema->columns[i];
        order = compare_values(column, (const char *)a + column->offset,
                               (const char *)b + column->offset);
    }
    return order;
}

static void keep_distinct(struct hr_profile *profile, enum hr_table_id table) {
    struct hr_table_schema schema = hr_schema[table];
    struct hr_rows *rows = &profile->tables[table];
    if (rows->count < 2)
        return;
    if (!hr_sort(rows->rows, rows->count, schema.row_size, compare_rows, &schema))
        profile->out_of_memory = true;
    char *kept = rows->rows;
    for (size_t i = 1; i < rows->count; i++) {
        const char *row = (char *)rows->rows + i * schema.row_size;
        if (compare_rows(kept, row, &schema) != 0) {
            kept += schema.row_size;
            memmove(kept, row, schema.row_size);
        }
    }
    rows->count = (size_t)(kept - (char *)rows->rows) / schema.row_size + 1;
}

/* An address is listed once, as sampled if it was so on any rank. That row sorts last. */
static void keep_distinct_locations(struct hr_profile *profile) {
    keep_distinct(profile, HR_TABLE_locations);
    struct hr_location *rows = profile->locations.rows;
    size_t kept = 0;
    HR_EACH(row, profile, locations) {
        if (kept > 0 && rows[kept - 1].module == row->module &&
            rows[kept - 1].offset == row->offset)
            kept--;
        rows[kept++] = *row;
    }
    profile->locations.count = kept;
}

void hr_profile_distinct(struct hr_profile *profile) {
    keep_distinct_locations(profile);
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++)
        if (hr_schema[table].scope == HR_SCOPE_SHARED && table != HR_TABLE_locations)
            keep_distinct(profile, table);
}

/* Most addresses come again for every thread and rank, and are not worth sorting each time. This is
 * a cache of rows of /locations, by a hash of their address. */
struct listing {
    struct hr_profile *profile;
    uint32_t *recent;
    int bits;
};

static struct listing start_listing(struct hr_profile *profile) {
    enum { MOST_BITS = 20 };
    struct listing listing = {.profile = profile, .bits = 8};
    while (listing.bits < MOST_BITS &&
           (size_t)1 << listing.bits < 2 * (profile->samples.count + profile->contexts.count))
        listing.bits++;
    listing.recent = hr_heap_resize(NULL, (size_t)1 << listing.bits, sizeof *listing.recent);
    if (listing.recent)
        memset(listing.recent, 0, sizeof *listing.recent << listing.bits);
    return listing;
}

static void list_location(const struct listing *listing, uint64_t module, uint64_t offset,
                          bool sampled) {
    struct hr_profile *profile = listing->profile;
    if (!module)
        return;
    uint32_t *row =
        &listing->recent[(module + offset) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - listing->bits)];
    struct hr_location *location = *row ? &profile->locations.rows[*row - 1] : NULL;
    if (location && location->module == module && location->offset == offset) {
        location->sampled |= sampled;
    } else if ((location = HR_ADD(profile, locations))) {
        *location = (struct hr_location){
            module,      offset, .function = -1, .file = "", .sampled = sampled, .inlined_call = -1,
            .callee = -1};
        *row = (uint32_t)profile->locations.count;
    }
}

bool hr_profile_list_locations(struct hr_profile *profile) {
    struct listing listing = start_listing(profile);
    profile->out_of_memory |= !listing.recent;
    if (!listing.recent)
        return false;
    HR_EACH(thread, profile, threads) {
        list_location(&listing, thread->start_module, thread->start_offset, false);
        list_location(&listing, thread->last_call_module, thread->last_call_offset, false);
    }
    HR_EACH(sample, profile, samples) {
        list_location(&listing, sample->module, sample->offset, sample->state == HR_USEFUL);
        list_location(&listing, sample->caller_module, sample->caller_offset, false);
    }
    HR_EACH(sample, profile, registers)
        list_location(&listing, sample->module, sample->offset, true);
    HR_EACH(context, profile, contexts)
        list_location(&listing, context->module, context->offset, false);
    HR_EACH(path, profile, mpi_paths)
        list_location(&listing, path->module, path->offset, false);
    HR_EACH(site, profile, mpi_sites)
        list_location(&listing, site->module, site->offset, false);
    HR_EACH(region, profile, regions)
        list_location(&listing, region->module, region->offset, false);
    HR_EACH(memory, profile, memory)
        list_location(&listing, memory->malloc_module, memory->malloc_offset, false);
    HR_EACH(function, profile, calls)
        list_location(&listing, function->module, function->offset, false);
    hr_heap_free(listing.recent);
    keep_distinct_locations(profile);
    return !profile->out_of_memory;
}

static int compare_addresses(const void *left, const void *right) {
    const struct hr_location *a = left, *b = right;
    return a->module != b->module ? ORDER(uint64_t, &a->module, &b->module)
                                  : ORDER(uint64_t, &a->offset, &b->offset);
}

const struct hr_location *hr_profile_location(const struct hr_profile *profile, uint64_t module,
                                              uint64_t offset) {
    const struct hr_location key = {.module = module, .offset = offset};
    if (profile->locations.count == 0)
        return NULL;
    return bsearch(&key, profile->locations.rows, profile->locations.count, sizeof key,
                   compare_addresses);
}

uint64_t hr_hash(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) /* FNV-1a */
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}
