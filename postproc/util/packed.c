/* Most of a row is the same throughout a group. So a packed group is its first row, a mask with a
 * bit for each 4-byte word of a row that varies, and then those words, column by column. */
#include "postproc/util/packed.h"

#include "postproc/util/complain.h"
#include "postproc/util/scratch.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES =
        16 << 10, /* A block of the scratch ends with the first group that reaches this. */
    PAGE_ROWS = 128,
    PEEKED_GROUPS = 4, /* A loop may compare each row with a few others. */
    WORD = sizeof(uint32_t),
};

struct group {
    uint32_t block, offset, count;
};

struct buffer {
    char *bytes;
    size_t size, capacity;
};

struct hr_packed {
    size_t row_size, count;
    GArray *groups;           /* struct group, up to the last one with rows. */
    struct buffer last_group; /* Its rows, which are packed once another group starts. */
    struct buffer last_block;
    uint32_t full_blocks;
    struct hr_scratch *scratch; /* Has those. */
    struct peeked {
        size_t group;
        void *rows;          /* NULL if the entry is not in use. */
    } peeked[PEEKED_GROUPS]; /* The most recently used first. */
};

hr_packed *hr_packed_new(size_t row_size) {
    g_assert(row_size % WORD == 0);
    hr_packed *table = g_rc_box_new(hr_packed);
    *table = (hr_packed){.row_size = row_size,
                         .groups = g_array_new(FALSE, TRUE, sizeof(struct group)),
                         .scratch = hr_scratch_new()};
    return table;
}

hr_packed *hr_packed_ref(hr_packed *table) { return g_rc_box_acquire(table); }

static void clear_table(void *pointer) {
    hr_packed *table = pointer;
    g_array_unref(table->groups);
    hr_scratch_free(table->scratch);
    g_free(table->last_group.bytes);
    g_free(table->last_block.bytes);
    for (int i = 0; i < PEEKED_GROUPS; i++)
        g_free(table->peeked[i].rows);
}

void hr_packed_unref(hr_packed *table) {
    if (table)
        g_rc_box_release_full(table, clear_table);
}

/* A file decides how large a group is, so this may fail for no fault of ours. */
static void *resize(void *bytes, size_t size) {
    void *resized = g_try_realloc(bytes, size);
    if (!resized)
        exit(hr_complain("the profile needs more memory than there is, for the rows of one rank"));
    return resized;
}

/* Returns the new bytes. Unlike a GByteArray, it may pass 4 GiB. */
static char *extend(struct buffer *buffer, size_t bytes) {
    if (buffer->size + bytes > buffer->capacity)
        buffer->bytes = resize(buffer->bytes, buffer->capacity = (buffer->size + bytes) * 3 / 2);
    buffer->size += bytes;
    return buffer->bytes + buffer->size - bytes;
}

static size_t mask_bytes(size_t row_size) { return (row_size / WORD + CHAR_BIT - 1) / CHAR_BIT; }

/* Most words do not vary, and are looked at in vain in every row. So this takes four at a time. */
typedef uint32_t four_words __attribute__((vector_size(4 * WORD), aligned(1), may_alias));

/* The bits that vary in the words from `column` on. Those beyond its row are of no meaning. */
static four_words varying_bits(const char *column, size_t row_size, size_t count) {
    four_words first = *(const four_words *)column, bits = {0};
    for (size_t row = 1; row < count; row++)
        bits |= *(const four_words *)(column + row * row_size) ^ first;
    return bits;
}

/* `rows` must be followed by four_words that can be read. */
static void pack(const char *rows, size_t row_size, size_t count, struct buffer *block) {
    memcpy(extend(block, row_size), rows, row_size);
    size_t mask = block->size;
    memset(extend(block, mask_bytes(row_size)), 0, mask_bytes(row_size));
    four_words bits = {0};
    for (size_t word = 0; word < row_size / WORD; word++) {
        const char *column = rows + word * WORD;
        if (word % 4 == 0)
            bits = varying_bits(column, row_size, count);
        if (!bits[word % 4])
            continue;
        ((uint8_t *)block->bytes)[mask + word / CHAR_BIT] |= 1U << word % CHAR_BIT;
        char *packed = extend(block, (count - 1) * WORD);
        for (size_t row = 1; row < count; row++, packed += WORD)
            memcpy(packed, column + row * row_size, WORD);
    }
}

static void unpack(const char *packed, size_t row_size, size_t count, char *rows) {
    memcpy(rows, packed, row_size);
    for (size_t done = 1; done < count; done *= 2)
        memcpy(rows + done * row_size, rows, MIN(done, count - done) * row_size);
    const uint8_t *mask = (const uint8_t *)packed + row_size;
    packed += row_size + mask_bytes(row_size);
    for (size_t word = 0; word < row_size / WORD; word++)
        if (mask[word / CHAR_BIT] >> word % CHAR_BIT & 1)
            for (size_t row = 1; row < count; row++, packed += WORD)
                memcpy(rows + row * row_size + word * WORD, packed, WORD);
}

static struct group *last_group(const hr_packed *table) {
    return &g_array_index(table->groups, struct group, table->groups->len - 1);
}

static void close_last_group(hr_packed *table) {
    struct group *group = last_group(table);
    *group = (struct group){table->full_blocks, (uint32_t)table->last_block.size, group->count};
    memset(extend(&table->last_group, sizeof(four_words)), 0, sizeof(four_words));
    pack(table->last_group.bytes, table->row_size, group->count, &table->last_block);
    table->last_group.size = 0;
    if (table->last_block.size >= BLOCK_BYTES) {
        hr_scratch_add(table->scratch, table->last_block.bytes, table->last_block.size);
        table->full_blocks++;
        table->last_block.size = 0;
    }
}

void hr_packed_add(hr_packed *table, size_t group, const void *rows, size_t count) {
    if (count == 0)
        return;
    g_assert(group + 1 >= table->groups->len);
    if (group >= table->groups->len) {
        if (table->count > 0)
            close_last_group(table);
        g_array_set_size(table->groups, (guint)group + 1);
    }
    if (count > INT32_MAX - last_group(table)->count)
        exit(hr_complain("one rank has more than %d rows in a table", INT32_MAX));
    memcpy(extend(&table->last_group, count * table->row_size), rows, count * table->row_size);
    last_group(table)->count += (uint32_t)count;
    table->count += count;
}

size_t hr_packed_count(const hr_packed *table) { return table->count; }

void *hr_packed_rows(const hr_packed *table, size_t group, size_t *count) {
    const struct group *found =
        group < table->groups->len ? &g_array_index(table->groups, struct group, group) : NULL;
    *count = found ? found->count : 0;
    if (*count == 0)
        return NULL;
    char *rows = resize(NULL, *count * table->row_size);
    if (found == last_group(table))
        return memcpy(rows, table->last_group.bytes, table->last_group.size);
    const char *block = found->block < table->full_blocks
                            ? hr_scratch_block(table->scratch, found->block)
                            : table->last_block.bytes;
    unpack(block + found->offset, table->row_size, *count, rows);
    return rows;
}

static void bring_to_front(const hr_packed *table, size_t group) {
    struct peeked *peeked = (struct peeked *)table->peeked;
    size_t at = 0, count = 0;
    while (at + 1 < PEEKED_GROUPS && peeked[at].group != group)
        at++;
    struct peeked entry = peeked[at];
    if (entry.group != group || !entry.rows) {
        g_free(entry.rows);
        entry = (struct peeked){group, hr_packed_rows(table, group, &count)};
    }
    memmove(peeked + 1, peeked, at * sizeof *peeked);
    *peeked = entry;
}

const void *hr_packed_peek(const hr_packed *table, size_t group) {
    if (group + 1 == table->groups->len)
        return table->last_group.bytes;
    if (table->peeked->group != group || !table->peeked->rows)
        bring_to_front(table, group);
    return table->peeked->rows;
}

void hr_packed_append(hr_packed *table, const void *row) {
    if (table->count % PAGE_ROWS == 0) {
        hr_packed_add(table, table->count / PAGE_ROWS, row, 1);
        return;
    }
    char *place = extend(&table->last_group, table->row_size);
    last_group(table)->count++;
    table->count++;
    if (table->row_size == sizeof(uint64_t)) /* A document's cell is then a single move. */
        memcpy(place, row, sizeof(uint64_t));
    else
        memcpy(place, row, table->row_size);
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
    while (!scan->rows && scan->next_group < scan->table->groups->len)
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
