#include "runtime/format/changes.h"

#include "runtime/format/description.h"
#include "runtime/format/heap.h"

#include <string.h>

_Static_assert((int)HR_TABLE_COUNT <= (int)HR_MOST_TABLES, "a reader could not number the tables");

enum { NUMBER_BYTES = 10, TEXT = 0 };

struct table {
    const char *rows;
    size_t row_size, count, cell_count;
    struct {
        uint16_t offset, size; /* The size may be TEXT. */
    } cells[HR_MOST_CELLS];
};

static size_t stored_rows(const struct hr_profile *snapshot, enum hr_table_id id) {
    return id == HR_TABLE_locations ? 0 : snapshot->tables[id].count;
}

static void list_cells(const struct hr_profile *snapshot, enum hr_table_id id,
                       struct table *table) {
    const struct hr_table_schema *schema = &hr_schema[id];
    table->rows = snapshot->tables[id].rows;
    table->row_size = schema->row_size;
    table->count = stored_rows(snapshot, id);
    table->cell_count = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct hr_column_schema *column = &schema->columns[i];
        size_t size = hr_type_size(column->type);
        for (size_t element = 0; element < column->length; element++) {
            table->cells[table->cell_count].offset = (uint16_t)(column->offset + element * size);
            table->cells[table->cell_count++].size =
                column->type == HR_TEXT ? TEXT : (uint16_t)size;
        }
    }
}

static const char *text_at(const char *cell) { return *(const char *const *)cell; }

/* Cell by cell, because the padding in a row may never have been set. */
static inline uint64_t value_at(const char *cell, size_t size) {
    uint64_t wide;
    uint32_t narrow;
    if (size == sizeof wide) {
        memcpy(&wide, cell, sizeof wide);
        return wide;
    }
    if (size == sizeof narrow) {
        memcpy(&narrow, cell, sizeof narrow);
        return narrow;
    }
    return (unsigned char)*cell;
}

/* Each step is one to one, so rows that differ in a single number never collide. */
static uint64_t hash_row(const struct table *table, const char *row) {
    uint64_t hash = HR_HASH_START;
    for (size_t i = 0; i < table->cell_count; i++) {
        const char *cell = row + table->cells[i].offset;
        hash ^= table->cells[i].size == TEXT
                    ? hr_hash(HR_HASH_START, text_at(cell), strlen(text_at(cell)))
                    : value_at(cell, table->cells[i].size);
        hash *= UINT64_C(0xbf58476d1ce4e5b9);
        hash ^= hash >> 31;
    }
    return hash;
}

bool hr_hash_rows(const struct hr_profile *snapshot, struct hr_row_hashes *rows) {
    rows->first[0] = 0;
    for (enum hr_table_id id = 0; id < HR_TABLE_COUNT; id++)
        rows->first[id + 1] = rows->first[id] + stored_rows(snapshot, id);
    rows->hashes = hr_heap_resize(NULL, rows->first[HR_TABLE_COUNT] + 1, sizeof *rows->hashes);
    struct table table;
    for (enum hr_table_id id = 0; rows->hashes && id < HR_TABLE_COUNT; id++) {
        list_cells(snapshot, id, &table);
        for (size_t row = 0; row < table.count; row++)
            rows->hashes[rows->first[id] + row] =
                hash_row(&table, table.rows + row * table.row_size);
    }
    return rows->hashes != NULL;
}

/* One table of the snapshot before, in which to find rows by their hash. */
struct earlier_rows {
    const uint64_t *hashes;
    size_t count;
    uint32_t *index; /* Open addressing: a row + 1, or 0. */
    size_t mask;
};

static size_t index_size(size_t rows) {
    size_t size = 2;
    while (size < 2 * rows)
        size *= 2;
    return size;
}

static uint32_t *place_of(const struct earlier_rows *earlier, uint64_t hash) {
    size_t place = hash & earlier->mask;
    while (earlier->index[place] && earlier->hashes[earlier->index[place] - 1] != hash)
        place = (place + 1) & earlier->mask;
    return &earlier->index[place];
}

static void index_rows(struct earlier_rows *earlier) {
    earlier->mask = index_size(earlier->count) - 1;
    memset(earlier->index, 0, (earlier->mask + 1) * sizeof *earlier->index);
    for (size_t row = earlier->count; row > 0; row--)
        *place_of(earlier, earlier->hashes[row - 1]) = (uint32_t)row;
}

struct writer {
    struct hr_bytes *out;
    size_t capacity;
    bool failed;
    struct table table;
    uint64_t above[HR_MOST_CELLS], cache[HR_TAGS];
    const char *row_above; /* NULL before the first new row. */
};

/* Returns the end of the bytes, with that much room after it, or NULL. */
static unsigned char *reserve(struct writer *writer, size_t room) {
    struct hr_bytes *out = writer->out;
    if (!writer->failed && out->size + room > writer->capacity) {
        writer->capacity = 2 * (out->size + room);
        unsigned char *grown = hr_heap_resize(out->bytes, writer->capacity, 1);
        writer->failed = !grown;
        out->bytes = grown ? grown : out->bytes;
    }
    return writer->failed ? NULL : out->bytes + out->size;
}

static void put_number(struct writer *writer, size_t number) {
    unsigned char *at = reserve(writer, NUMBER_BYTES);
    if (!at)
        return;
    for (; number >= 0x80; number >>= 7)
        *at++ = (unsigned char)(number | 0x80);
    *at++ = (unsigned char)number;
    writer->out->size = (size_t)(at - writer->out->bytes);
}

static inline unsigned char *put_value(unsigned char *at, uint64_t value, uint64_t above,
                                       uint64_t *cache) {
    unsigned tag = hr_cache_tag(value);
    if (cache[tag] == value) {
        *at = (unsigned char)tag;
        return at + 1;
    }
    cache[tag] = value;
    uint64_t difference = value ^ above;
    int size = 8 - __builtin_clzll(difference) / 8;
    *at = (unsigned char)(size - 1);
    memcpy(at + 1, &difference, sizeof difference);
    return at + 1 + size;
}

static size_t most_row_bytes(const struct table *table, const char *row) {
    size_t bytes = NUMBER_BYTES * table->cell_count;
    for (size_t i = 0; i < table->cell_count; i++)
        if (table->cells[i].size == TEXT)
            bytes += strlen(text_at(row + table->cells[i].offset));
    return bytes;
}

static void put_row(struct writer *writer, const char *row) {
    const struct table *table = &writer->table;
    size_t cell_count = table->cell_count, bit_bytes = (cell_count + 7) / 8;
    unsigned char *bits = reserve(writer, most_row_bytes(table, row));
    if (!bits)
        return;
    unsigned char *at = (unsigned char *)memset(bits, 0, bit_bytes) + bit_bytes;
    for (size_t i = 0; i < cell_count; i++) {
        size_t offset = table->cells[i].offset, size = table->cells[i].size;
        if (size == TEXT) {
            const char *text = text_at(row + offset);
            if (strcmp(text, writer->row_above ? text_at(writer->row_above + offset) : "") == 0)
                continue;
            at = (unsigned char *)stpcpy((char *)at, text) + 1;
        } else {
            uint64_t value = value_at(row + offset, size);
            if (value == writer->above[i])
                continue;
            at = put_value(at, value, writer->above[i], writer->cache);
            writer->above[i] = value;
        }
        bits[i / 8] |= (unsigned char)(1 << i % 8);
    }
    writer->row_above = row;
    writer->out->size = (size_t)(at - writer->out->bytes);
}

static void put_runs(struct writer *writer, const uint64_t *hashes,
                     const struct earlier_rows *earlier) {
    const struct table *table = &writer->table;
    size_t may_copy = earlier->count; /* A reader takes no more, which bounds its memory. */
    for (size_t row = 0; row < table->count;) {
        size_t end = row, found = 0;
        while (end < table->count && !(may_copy && (found = *place_of(earlier, hashes[end]))))
            end++;
        put_number(writer, end - row);
        for (; row < end; row++)
            put_row(writer, table->rows + row * table->row_size);
        size_t first = found - 1, copies = 0;
        while (found && copies < may_copy && row + copies < table->count &&
               first + copies < earlier->count &&
               earlier->hashes[first + copies] == hashes[row + copies])
            copies++;
        put_number(writer, copies);
        if (copies)
            put_number(writer, first);
        may_copy -= copies;
        row += copies;
    }
}

static void put_description(struct writer *writer, enum hr_table_id id) {
    enum { MOST_COLUMN_BYTES = 128 };
    char *at = (char *)reserve(writer, MOST_COLUMN_BYTES * (hr_schema[id].column_count + 1));
    if (at)
        writer->out->size += hr_write_description(at, id);
}

static void put_table(struct writer *writer, enum hr_table_id id, const uint64_t *hashes,
                      struct earlier_rows *earlier) {
    put_number(writer, (size_t)id + 1);
    if (earlier->count)
        put_number(writer, 0);
    else
        put_description(writer, id);
    put_number(writer, writer->table.count);
    memset(writer->above, 0, sizeof writer->above);
    memset(writer->cache, 0, sizeof writer->cache);
    writer->row_above = NULL;
    index_rows(earlier);
    put_runs(writer, hashes, earlier);
}

bool hr_write_changes(const struct hr_profile *snapshot, const struct hr_row_hashes *now,
                      const struct hr_row_hashes *before, struct hr_bytes *out) {
    enum { TYPICAL_ROW_BYTES = 16, TYPICAL_OTHER_BYTES = 16384 };
    uint32_t *index =
        hr_heap_resize(NULL, index_size(before->first[HR_TABLE_COUNT]), sizeof *index);
    struct writer writer = {.out = out, .failed = !index};
    reserve(&writer, TYPICAL_OTHER_BYTES + TYPICAL_ROW_BYTES * now->first[HR_TABLE_COUNT]);
    for (enum hr_table_id id = 0; !writer.failed && id < HR_TABLE_COUNT; id++) {
        struct earlier_rows earlier = {.count = before->first[id + 1] - before->first[id],
                                       .index = index};
        earlier.hashes = earlier.count ? before->hashes + before->first[id] : NULL;
        list_cells(snapshot, id, &writer.table);
        if (writer.table.count)
            put_table(&writer, id, now->hashes + now->first[id], &earlier);
    }
    put_number(&writer, 0);
    hr_heap_free(index);
    return !writer.failed;
}
