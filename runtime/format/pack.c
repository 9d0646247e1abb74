#include "runtime/format/pack.h"

#include "runtime/format/cells.h"
#include "runtime/format/description.h"

#include <stdlib.h>
#include <string.h>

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

/* Column by column, so that pointers and padding, which may never have been set, become zeros. */
static void put_rows(struct sink *sink, const struct hr_profile *profile, enum hr_table_id table) {
    const struct hr_table_schema *schema = &hr_schema[table];
    size_t count = profile->tables[table].count, start = sink->size;
    sink->size += count * schema->row_size;
    if (!sink->bytes)
        return;
    char *rows = memset(sink->bytes + start, 0, count * schema->row_size);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct hr_column_schema *column = &schema->columns[i];
        size_t size = column->length * hr_type_size(column->type);
        for (size_t row = 0; column->type != HR_TEXT && row < count; row++)
            memcpy(rows + row * schema->row_size + column->offset,
                   hr_cell(profile, table, row, column), size);
    }
}

static void put_table(struct sink *sink, const struct hr_profile *profile, enum hr_table_id table) {
    const struct hr_table_schema *schema = &hr_schema[table];
    uint64_t count = profile->tables[table].count;
    sink->size += hr_write_description(sink->bytes ? sink->bytes + sink->size : NULL, table);
    put(sink, &count, sizeof count);
    put_rows(sink, profile, table);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct hr_column_schema *column = &schema->columns[i];
        for (size_t row = 0; column->type == HR_TEXT && row < count; row++) {
            const char *text = *hr_text_cell(profile, table, row, column);
            put(sink, text, strlen(text) + 1);
        }
    }
}

static void put_profile(struct sink *sink, const struct hr_profile *profile,
                        bool with_rank_tables) {
    put(sink, HR_PACK_MAGIC, sizeof HR_PACK_MAGIC);
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++)
        if (profile->tables[table].count &&
            (with_rank_tables || hr_schema[table].scope != HR_SCOPE_RANK))
            put_table(sink, profile, table);
    put(sink, "", 1);
}

/* Returns the size, and with NULL for `bytes` only measures. */
static size_t pack_into(void *bytes, const struct hr_profile *profile, bool with_rank_tables) {
    struct sink sink = {bytes, 0};
    put_profile(&sink, profile, with_rank_tables);
    return sink.size;
}

void *hr_pack(const struct hr_profile *profile, bool with_rank_tables, size_t *size) {
    void *bytes =
        profile->out_of_memory ? NULL : malloc(pack_into(NULL, profile, with_rank_tables));
    *size = bytes ? pack_into(bytes, profile, with_rank_tables) : 0;
    return bytes;
}
