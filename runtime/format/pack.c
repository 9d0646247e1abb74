#include "runtime/format/pack.h"

#include "runtime/format/cells.h"

#include <stdio.h>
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

static void put_description(struct sink *sink, const struct hr_table_schema *schema) {
    char words[128];
    snprintf(words, sizeof words, "%s %zu", schema->name, schema->row_size);
    put(sink, words, strlen(words));
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct hr_column_schema *column = &schema->columns[i];
        snprintf(words, sizeof words, " %s %c%zu@%zu", column->name,
                 HR_PACK_TYPE_LETTERS[column->type], column->length, column->offset);
        put(sink, words, strlen(words));
    }
    put(sink, "", 1);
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
    put_description(sink, schema);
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

size_t hr_pack_into(void *bytes, const struct hr_profile *profile, bool with_rank_tables) {
    struct sink sink = {bytes, 0};
    put_profile(&sink, profile, with_rank_tables);
    return sink.size;
}

void *hr_pack(const struct hr_profile *profile, bool with_rank_tables, size_t *size) {
    void *bytes =
        profile->out_of_memory ? NULL : malloc(hr_pack_into(NULL, profile, with_rank_tables));
    *size = bytes ? hr_pack_into(bytes, profile, with_rank_tables) : 0;
    return bytes;
}
