/* Most of a row is as in the row before. So a packed row is a mask with a bit for each 4-byte word
 * that changed, and then those words. A group's first row is compared with zeros. */
#include "postproc/util/packed.h"

#include "postproc/util/scratch.h"

#include <stdint.h>
#include <string.h>

enum {
    BLOCK_BYTES = 16 << 10, /* A block ends with the first group that reaches this. */
    PAGE_ROWS = 128,
    WORD = sizeof(uint32_t),
    MASK_WORDS = 64,            /* A longer row has a mask for each so many words. */
    PADDING = sizeof(uint64_t), /* After a block, so that any mask can be moved as 8 bytes. */
};

struct group_start {
    uint32_t block, offset, count;
};

struct hr_packed {
    size_t row_size, count;
    GArray *starts; /* struct group_start, up to the last group with rows. */
    struct hr_scratch *scratch;
    uint32_t full_blocks;
    char *open_block, *last_row;
    size_t open_bytes, open_capacity;
    void *peeked; /* The rows of `peeked_group`, or NULL. */
    size_t peeked_group;
};

hr_packed *hr_packed_new(size_t row_size) {
    g_assert(row_size % WORD == 0);
    hr_packed *table = g_rc_box_new(hr_packed);
    *table = (hr_packed){.row_size = row_size,
                         .starts = g_array_new(FALSE, TRUE, sizeof(struct group_start)),
                         .scratch = hr_scratch_new(),
                         .last_row = g_malloc(row_size)};
    return table;
}

hr_packed *hr_packed_ref(hr_packed *table) { return g_rc_box_acquire(table); }

static void clear_table(void *pointer) {
    hr_packed *table = pointer;
    g_array_unref(table->starts);
    hr_scratch_free(table->scratch);
    g_free(table->open_block);
    g_free(table->last_row);
    g_free(table->peeked);
}

void hr_packed_unref(hr_packed *table) {
    if (table)
        g_rc_box_release_full(table, clear_table);
}

static size_t mask_bytes(size_t words) { return (words + 7) / 8; }

/* It writes every word and keeps those that differ, which needs no branch. */
static char *pack_words(const char *row, const char *before, size_t words, char *packed) {
    char *next = packed + mask_bytes(words);
    uint64_t mask = 0;
    for (size_t i = 0; i < words; i++) {
        uint64_t differs = memcmp(row + i * WORD, before + i * WORD, WORD) != 0;
        memcpy(next, row + i * WORD, WORD);
        next += differs * WORD;
        mask |= differs << i;
    }
    for (size_t i = 0; i < mask_bytes(words); i++)
        packed[i] = (char)(mask >> 8 * i);
    return next;
}

static const char *unpack_words(const char *packed, size_t words, char *row) {
    uint64_t mask;
    memcpy(&mask, packed, sizeof mask);
    packed += mask_bytes(words);
    for (mask = GUINT64_FROM_LE(mask) & UINT64_MAX >> (MASK_WORDS - words); mask;
         mask &= mask - 1) {
        memcpy(row + (size_t)__builtin_ctzll(mask) * WORD, packed, WORD);
        packed += WORD;
    }
    return packed;
}

static void start_group(hr_packed *table, size_t group) {
    if (table->open_bytes >= BLOCK_BYTES) {
        hr_scratch_add(table->scratch, table->open_block, table->open_bytes + PADDING);
        table->full_blocks++;
        table->open_bytes = 0;
    }
    g_array_set_size(table->starts, (guint)group + 1);
    g_array_index(table->starts, struct group_start, group) =
        (struct group_start){table->full_blocks, (uint32_t)table->open_bytes, 0};
    memset(table->last_row, 0, table->row_size);
}

void hr_packed_add(hr_packed *table, size_t group, const void *rows, size_t count) {
    if (count == 0)
        return;
    g_assert(group + 1 >= table->starts->len);
    if (group >= table->starts->len)
        start_group(table, group);
    size_t words = table->row_size / WORD;
    size_t most_bytes = table->open_bytes + count * (table->row_size + mask_bytes(words)) + PADDING;
    if (most_bytes > table->open_capacity)
        table->open_block = g_realloc(table->open_block, table->open_capacity = 2 * most_bytes);
    char *packed = table->open_block + table->open_bytes;
    const char *before = table->last_row, *row = rows;
    for (size_t i = 0; i < count; i++, before = row, row += table->row_size)
        for (size_t word = 0; word < words; word += MASK_WORDS)
            packed = pack_words(row + word * WORD, before + word * WORD,
                                MIN(words - word, MASK_WORDS), packed);
    memcpy(table->last_row, before, table->row_size);
    memset(packed, 0, PADDING);
    table->open_bytes = (size_t)(packed - table->open_block);
    g_array_index(table->starts, struct group_start, group).count += (uint32_t)count;
    table->count += count;
    g_clear_pointer(&table->peeked, g_free);
}

size_t hr_packed_count(const hr_packed *table) { return table->count; }

void *hr_packed_rows(const hr_packed *table, size_t group, size_t *count) {
    struct group_start start = {0};
    if (group < table->starts->len)
        start = g_array_index(table->starts, struct group_start, group);
    *count = start.count;
    if (start.count == 0)
        return NULL;
    const char *packed = start.block < table->full_blocks
                             ? hr_scratch_block(table->scratch, start.block)
                             : table->open_block;
    packed += start.offset;
    size_t size = table->row_size, words = size / WORD;
    char *rows = g_malloc_n(start.count, size);
    g_autofree char *current = g_malloc0(size);
    for (char *row = rows; row < rows + start.count * size; row += size) {
        for (size_t word = 0; word < words; word += MASK_WORDS)
            packed = unpack_words(packed, MIN(words - word, MASK_WORDS), current + word * WORD);
        memcpy(row, current, size);
    }
    return rows;
}

const void *hr_packed_peek(const hr_packed *table, size_t group) {
    if (!table->peeked || table->peeked_group != group) {
        hr_packed *cache = (hr_packed *)table;
        size_t count = 0;
        g_free(cache->peeked);
        cache->peeked = hr_packed_rows(table, group, &count);
        cache->peeked_group = group;
    }
    return table->peeked;
}

void hr_packed_append(hr_packed *table, const void *row) {
    hr_packed_add(table, table->count / PAGE_ROWS, row, 1);
}

const void *hr_packed_at(const hr_packed *table, size_t row) {
    return (const char *)hr_packed_peek(table, row / PAGE_ROWS) + row % PAGE_ROWS * table->row_size;
}

struct scan {
    const hr_packed *table;
    size_t next_group, count;
    char *rows;
};

const void *hr_scan_begin(const hr_packed *table) {
    return g_memdup2(&(struct scan){.table = table}, sizeof(struct scan));
}

const void *hr_scan_next(const void *pointer) {
    struct scan *scan = (struct scan *)pointer;
    g_clear_pointer(&scan->rows, g_free);
    while (!scan->rows && scan->next_group < scan->table->starts->len)
        scan->rows = hr_packed_rows(scan->table, scan->next_group++, &scan->count);
    return scan->rows;
}

const void *hr_scan_limit(const void *pointer) {
    const struct scan *scan = pointer;
    return scan->rows ? scan->rows + scan->count * scan->table->row_size : NULL;
}

void hr_scan_end(void *scan_variable) {
    struct scan *scan;
    memcpy(&scan, scan_variable, sizeof(void *));
    g_free(scan->rows);
    g_free(scan);
}
