#include "runtime/format/pack.h"

#include "runtime/format/cells.h"
#include "runtime/format/pack_format_1.h"

#include <stdlib.h>
#include <string.h>

struct source {
    const char *next;
    size_t left;
};

/* Both return NULL past the end. */

static const char *take(struct source *source, size_t size) {
    const char *bytes = source->next;
    if (size > source->left)
        return NULL;
    source->next += size;
    source->left -= size;
    return bytes;
}

static const char *take_text(struct source *source) {
    return take(source, strnlen(source->next, source->left) + 1);
}

struct word {
    const char *start;
    size_t length;
};

static struct word next_word(const char **description) {
    struct word word = {*description, strcspn(*description, " ")};
    *description += word.length + (word.start[word.length] == ' ');
    return word;
}

static bool is_named(struct word word, const char *name) {
    return strncmp(word.start, name, word.length) == 0 && name[word.length] == '\0';
}

/* A table as it was packed, and where it goes. */
struct stored_table {
    enum hr_table_id id; /* HR_TABLE_COUNT for one that this release does not have. */
    const char *rows;
    size_t row_size, count;
};

static const struct hr_column_schema *column_named(enum hr_table_id table, struct word name) {
    for (size_t i = 0; table < HR_TABLE_COUNT && i < hr_schema[table].column_count; i++)
        if (is_named(name, hr_schema[table].columns[i].name))
            return &hr_schema[table].columns[i];
    return NULL;
}

/* Reads a shape such as "d16@48", which must lie within a row. */
static bool read_shape(struct word shape, size_t row_size, struct hr_column_schema *stored) {
    static const char letters[] = HR_PACK_TYPE_LETTERS;
    const char *letter = shape.length ? strchr(letters, *shape.start) : NULL;
    if (!letter)
        return false;
    char *end;
    stored->type = (enum hr_type)(letter - letters);
    stored->length = strtoul(shape.start + 1, &end, 10);
    stored->offset = *end == '@' ? strtoul(end + 1, NULL, 10) : SIZE_MAX;
    return stored->offset <= row_size && stored->length > 0 &&
           stored->length <= (row_size - stored->offset) / hr_type_size(stored->type);
}

static bool take_column(struct source *source, struct hr_profile *profile,
                        const struct stored_table *table, struct word name, struct word shape) {
    struct hr_column_schema stored;
    const struct hr_column_schema *ours = column_named(table->id, name);
    if (!read_shape(shape, table->row_size, &stored) ||
        (ours && (ours->type != stored.type || ours->length != stored.length)))
        return false;
    size_t size = hr_type_size(stored.type) * stored.length;
    for (size_t row = 0; (ours || stored.type == HR_TEXT) && row < table->count; row++) {
        const char *text = stored.type == HR_TEXT ? take_text(source) : NULL;
        if (stored.type != HR_TEXT)
            memcpy(hr_cell(profile, table->id, row, ours),
                   table->rows + row * table->row_size + stored.offset, size);
        else if (!text)
            return false;
        else if (ours)
            *hr_text_cell(profile, table->id, row, ours) = hr_profile_text(profile, text);
    }
    return true;
}

static bool add_unknown_rows(struct hr_profile *profile, enum hr_table_id table, size_t count) {
    const struct hr_table_schema *schema = &hr_schema[table];
    char *rows = profile->tables[table].count ? NULL : hr_profile_add(profile, table, count);
    for (size_t i = 0; rows && i < schema->column_count; i++)
        hr_set_unknown(&schema->columns[i], rows + schema->columns[i].offset);
    for (size_t row = 1; rows && row < count; row++)
        memcpy(rows + row * schema->row_size, rows, schema->row_size);
    return rows != NULL;
}

static bool take_table(struct source *source, struct hr_profile *profile, const char *description) {
    enum { MOST_COLUMNS = 256 }; /* Bounds the work that a few bytes can ask for. */
    struct stored_table table = {0};
    struct word name = next_word(&description);
    while (table.id < HR_TABLE_COUNT && !is_named(name, hr_schema[table.id].name))
        table.id++;
    table.row_size = strtoul(next_word(&description).start, NULL, 10);
    const char *count = take(source, sizeof(uint64_t));
    if (!count || table.row_size == 0)
        return false;
    memcpy(&table.count, count, sizeof(uint64_t));
    if (table.count == 0)
        return true;
    if (table.count > source->left / table.row_size ||
        (table.id < HR_TABLE_COUNT && !add_unknown_rows(profile, table.id, table.count)))
        return false;
    table.rows = take(source, table.count * table.row_size);
    for (int columns = 0; *description; columns++) {
        name = next_word(&description);
        if (columns == MOST_COLUMNS ||
            !take_column(source, profile, &table, name, next_word(&description)))
            return false;
    }
    return true;
}

static bool take_described_tables(struct source *source, struct hr_profile *profile) {
    const char *description;
    while ((description = take_text(source)) && *description)
        if (!take_table(source, profile, description))
            return false;
    return description != NULL;
}

static bool take_format_1(struct source *source, struct hr_profile *profile) {
    for (size_t i = 0; i < sizeof hr_format_1_tables / sizeof *hr_format_1_tables; i++)
        if (!take_table(source, profile, hr_format_1_tables[i]))
            return false;
    return true;
}

bool hr_unpack(const void *bytes, size_t size, struct hr_profile *profile, struct hr_error *error) {
    struct source source = {bytes, size};
    const char *magic = take(&source, sizeof HR_PACK_MAGIC);
    bool whole = false;
    if (magic && memcmp(magic, HR_PACK_MAGIC, sizeof HR_PACK_MAGIC) == 0)
        whole = take_described_tables(&source, profile);
    else if (magic && memcmp(magic, &(uint64_t){HR_FORMAT_1_FINGERPRINT}, sizeof(uint64_t)) == 0)
        whole = take_format_1(&source, profile);
    else if (magic)
        return hr_fail(error, "the data comes from another version of Headroom");
    if (profile->out_of_memory)
        return hr_fail(error, "out of memory");
    return (whole && source.left == 0) || hr_fail(error, "the data is cut short or damaged");
}
