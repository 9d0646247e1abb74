/* The bytes are a fingerprint of the schema and then, for each table, its number of rows, the rows
 * as they lie in memory, and their text column by column. */
#include "runtime/profile/pack.h"

#include "runtime/profile/cells.h"

#include <stdlib.h>
#include <string.h>

static uint64_t schema_fingerprint(void) {
    uint64_t hash = HR_HASH_START;
    for (int table = 0; table < HR_TABLE_COUNT; table++) {
        const struct hr_table_schema *schema = &hr_schema[table];
        hash = hr_hash(hash, schema->name, strlen(schema->name));
        for (size_t i = 0; i < schema->column_count; i++) {
            const struct hr_column_schema *column = &schema->columns[i];
            const size_t shape[] = {column->type, column->offset, column->length};
            hash = hr_hash(hr_hash(hash, column->name, strlen(column->name)), shape, sizeof shape);
        }
    }
    return hash;
}

/* Without `bytes` it only measures. */
struct sink {
    char *bytes;
    size_t size;
};

static void put(struct sink *sink, const void *bytes, size_t size) {
    if (sink->bytes && size)
        memcpy(sink->bytes + sink->size, bytes, size);
    sink->size += size;
}

static void put_table(struct sink *sink, const struct hr_profile *profile, enum hr_table_id table,
                      uint64_t count) {
    const struct hr_table_schema *schema = &hr_schema[table];
    put(sink, &count, sizeof count);
    size_t first_row = sink->size;
    put(sink, profile->tables[table].rows, count * schema->row_size);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct hr_column_schema *column = &schema->columns[i];
        for (size_t row = 0; column->type == HR_TEXT && row < count; row++) {
            const char *text = *hr_text_cell(profile, table, row, column);
            put(sink, text, strlen(text) + 1);
            if (sink->bytes)
                memset(sink->bytes + first_row + row * schema->row_size + column->offset, 0,
                       sizeof text);
        }
    }
}

static void put_profile(struct sink *sink, const struct hr_profile *profile,
                        bool with_rank_tables) {
    uint64_t fingerprint = schema_fingerprint();
    put(sink, &fingerprint, sizeof fingerprint);
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        bool wanted = with_rank_tables || hr_schema[table].scope != HR_SCOPE_RANK;
        put_table(sink, profile, table, wanted ? profile->tables[table].count : 0);
    }
}

void *hr_pack(const struct hr_profile *profile, bool with_rank_tables, size_t *size) {
    struct sink measured = {0};
    put_profile(&measured, profile, with_rank_tables);
    struct sink sink = {profile->out_of_memory ? NULL : malloc(measured.size), 0};
    if (sink.bytes)
        put_profile(&sink, profile, with_rank_tables);
    *size = sink.size;
    return sink.bytes;
}

struct source {
    const char *next;
    size_t left;
};

static bool take(struct source *source, void *into, size_t size) {
    if (size > source->left)
        return false;
    memcpy(into, source->next, size);
    source->next += size;
    source->left -= size;
    return true;
}

static const char *take_text(struct source *source) {
    const char *text = source->next;
    size_t length = strnlen(text, source->left);
    if (length == source->left)
        return NULL;
    source->next += length + 1;
    source->left -= length + 1;
    return text;
}

static bool take_table(struct source *source, struct hr_profile *profile, enum hr_table_id table) {
    const struct hr_table_schema *schema = &hr_schema[table];
    uint64_t count;
    if (!take(source, &count, sizeof count) || count > source->left / schema->row_size)
        return false;
    if (count == 0)
        return true;
    void *rows = hr_profile_add(profile, table, count);
    if (!rows)
        return false;
    bool whole = take(source, rows, count * schema->row_size);
    /* Goes on after a fault, so that no pointer from outside stays in a row. */
    for (size_t i = 0; i < schema->column_count; i++)
        for (size_t row = 0; schema->columns[i].type == HR_TEXT && row < count; row++) {
            const char *text = whole ? take_text(source) : NULL;
            whole = text != NULL;
            *hr_text_cell(profile, table, row, &schema->columns[i]) =
                hr_profile_text(profile, text);
        }
    return whole;
}

bool hr_unpack(const void *bytes, size_t size, struct hr_profile *profile, struct hr_error *error) {
    struct source source = {bytes, size};
    uint64_t fingerprint;
    bool whole = take(&source, &fingerprint, sizeof fingerprint);
    if (whole && fingerprint != schema_fingerprint())
        return hr_fail(error, "the data comes from another version of Headroom");
    for (enum hr_table_id table = 0; whole && table < HR_TABLE_COUNT; table++)
        whole = take_table(&source, profile, table);
    if (profile->out_of_memory)
        return hr_fail(error, "out of memory");
    return (whole && source.left == 0) || hr_fail(error, "the data is cut short or damaged");
}
