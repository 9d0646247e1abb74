#include "runtime/format/changes.h"

#include "runtime/format/description.h"
#include "runtime/format/heap.h"
#include "runtime/format/input.h"

/* One table while it is read. */
struct table {
    struct hr_profile *profile;
    char *rows;              /* NULL for a table that this release does not have. */
    const char *rows_before; /* In the snapshot before. */
    size_t row_size, count, count_before, cell_count;
    struct cell {
        bool is_text, is_ours;
        size_t offset, size; /* In our row. */
        union {
            uint64_t value;
            const char *text;
        } above;
    } cells[HR_MOST_CELLS];
    uint64_t cache[HR_TAGS];
};

static bool take_number(struct hr_input *input, size_t *number) {
    *number = 0;
    const char *byte;
    for (int shift = 0; shift < 64 && (byte = hr_take(input, 1)); shift += 7) {
        *number |= (size_t)(*byte & 0x7f) << shift;
        if (!(*byte & 0x80))
            return true;
    }
    return false;
}

static bool list_cells(struct table *table, struct hr_stored_table stored) {
    table->cell_count = 0;
    for (struct hr_stored_column column; *stored.columns;) {
        if (!hr_next_stored_column(&stored, &column) ||
            column.length > HR_MOST_CELLS - table->cell_count)
            return false;
        size_t size = hr_type_size(column.type), offset = column.ours ? column.ours->offset : 0;
        for (size_t element = 0; element < column.length; element++) {
            struct cell *cell = &table->cells[table->cell_count++];
            *cell = (struct cell){
                column.type == HR_TEXT, column.ours != NULL, offset + element * size, size, {0}};
            if (cell->is_text)
                cell->above.text = "";
        }
    }
    return table->cell_count > 0;
}

static bool take_cell(struct hr_input *input, struct table *table, struct cell *cell) {
    const char *start = cell->is_text ? hr_take_text(input) : hr_take(input, 1);
    if (!start)
        return false;
    unsigned tag = (unsigned char)*start;
    if (cell->is_text) {
        cell->above.text = cell->is_ours ? hr_profile_text(table->profile, start) : "";
    } else if (tag >= HR_XOR_TAGS) {
        cell->above.value = table->cache[tag];
    } else {
        const char *bytes = hr_take(input, tag + 1);
        if (!bytes)
            return false;
        for (unsigned i = 0; i <= tag; i++)
            cell->above.value ^= (uint64_t)(unsigned char)bytes[i] << 8 * i;
        table->cache[hr_cache_tag(cell->above.value)] = cell->above.value;
    }
    return true;
}

static void store_cell(const struct cell *cell, char *row) {
    if (cell->size == sizeof(uint64_t))
        memcpy(row + cell->offset, &cell->above, sizeof(uint64_t));
    else if (cell->size == sizeof(uint32_t))
        memcpy(row + cell->offset, &(uint32_t){(uint32_t)cell->above.value}, sizeof(uint32_t));
    else
        row[cell->offset] = (char)cell->above.value;
}

static bool take_row(struct hr_input *input, struct table *table, size_t row) {
    const char *bits = hr_take(input, (table->cell_count + 7) / 8);
    for (size_t i = 0; bits && i < table->cell_count; i++) {
        struct cell *cell = &table->cells[i];
        if ((unsigned char)bits[i / 8] >> i % 8 & 1 && !take_cell(input, table, cell))
            return false;
        if (cell->is_ours)
            store_cell(cell, table->rows + row * table->row_size);
    }
    return bits != NULL;
}

static bool take_runs(struct hr_input *input, struct table *table) {
    size_t may_copy = table->count_before;
    for (size_t row = 0, fresh, copies, first; row < table->count; row += copies) {
        if (!take_number(input, &fresh) || fresh > table->count - row)
            return false;
        for (; fresh > 0; fresh--)
            if (!take_row(input, table, row++))
                return false;
        if (!take_number(input, &copies) || copies > table->count - row || copies > may_copy)
            return false;
        if (copies == 0)
            continue;
        if (!take_number(input, &first) || first > table->count_before - copies)
            return false;
        may_copy -= copies;
        if (table->rows)
            memcpy(table->rows + row * table->row_size,
                   table->rows_before + first * table->row_size, copies * table->row_size);
    }
    return true;
}

/* `known` is what the chain had under the table's number, and gets what it has now. */
static bool take_table(struct hr_input *input, struct hr_profile *profile,
                       const struct hr_rows *before, struct hr_chain_table *known) {
    const char *description = hr_take_text(input);
    if (description && *description)
        *known = (struct hr_chain_table){description, 0};
    struct table table = {.profile = profile, .count_before = known->count};
    if (!description || !known->description || !take_number(input, &table.count) ||
        table.count == 0 || table.count > known->count + input->left)
        return false;
    known->count = table.count;
    struct hr_stored_table stored = hr_read_description(known->description);
    if (stored.id < HR_TABLE_COUNT) {
        if (!hr_add_unknown_rows(profile, stored.id, table.count))
            return false;
        table.rows = profile->tables[stored.id].rows;
        table.rows_before = before[stored.id].rows;
        table.row_size = hr_schema[stored.id].row_size;
    }
    return list_cells(&table, stored) && take_runs(input, &table);
}

/* The numbers rise. Tables that are passed over have no rows any more. */
static bool take_tables(struct hr_input *input, struct hr_chain_reader *reader,
                        const struct hr_rows *before) {
    for (size_t next = 0, number; take_number(input, &number);) {
        if (number > HR_MOST_TABLES || (number > 0 && number <= next))
            return false;
        for (; next < (number ? number - 1 : HR_MOST_TABLES); next++)
            reader->tables[next] = (struct hr_chain_table){0};
        if (number == 0)
            return input->left == 0;
        if (!take_table(input, &reader->profile, before, &reader->tables[next++]))
            return false;
    }
    return false;
}

bool hr_read_changes(struct hr_chain_reader *reader, const void *bytes, size_t size,
                     struct hr_error *error) {
    /* The profile keeps its text, to which copied rows still point. */
    struct hr_rows before[HR_TABLE_COUNT];
    memcpy(before, reader->profile.tables, sizeof before);
    memset(reader->profile.tables, 0, sizeof before);
    bool whole = take_tables(&(struct hr_input){bytes, size}, reader, before);
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        hr_heap_free(before[table].rows);
    if (reader->profile.out_of_memory)
        return hr_fail(error, "out of memory");
    return whole || hr_fail(error, "the data is cut short or damaged");
}
