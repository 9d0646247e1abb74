#include "runtime/format/description.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One for each enum hr_type. */
static const char TYPE_LETTERS[] = "bilufdt";

static size_t append(char *text, size_t size, const char *words) {
    size_t length = strlen(words);
    if (text)
        memcpy(text + size, words, length + 1);
    return size + length;
}

size_t hr_write_description(char *text, enum hr_table_id table) {
    const struct hr_table_schema *schema = &hr_schema[table];
    char words[128];
    snprintf(words, sizeof words, "%s %zu", schema->name, schema->row_size);
    size_t size = append(text, 0, words);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct hr_column_schema *column = &schema->columns[i];
        snprintf(words, sizeof words, " %s %c%zu@%zu", column->name, TYPE_LETTERS[column->type],
                 column->length, column->offset);
        size = append(text, size, words);
    }
    return size + 1;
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
    return *word.start == *name && strncmp(word.start, name, word.length) == 0 &&
           name[word.length] == '\0';
}

struct hr_stored_table hr_read_description(const char *description) {
    struct hr_stored_table table = {0};
    struct word name = next_word(&description);
    while (table.id < HR_TABLE_COUNT && !is_named(name, hr_schema[table.id].name))
        table.id++;
    table.row_size = strtoul(next_word(&description).start, NULL, 10);
    table.columns = description;
    return table;
}

static const struct hr_column_schema *column_named(enum hr_table_id table, struct word name) {
    for (size_t i = 0; table < HR_TABLE_COUNT && i < hr_schema[table].column_count; i++)
        if (is_named(name, hr_schema[table].columns[i].name))
            return &hr_schema[table].columns[i];
    return NULL;
}

/* Reads a shape such as "d16@48". */
static bool read_shape(struct word shape, size_t row_size, struct hr_stored_column *stored) {
    const char *letter = shape.length ? strchr(TYPE_LETTERS, *shape.start) : NULL;
    if (!letter)
        return false;
    char *end;
    stored->type = (enum hr_type)(letter - TYPE_LETTERS);
    stored->length = strtoul(shape.start + 1, &end, 10);
    stored->offset = *end == '@' ? strtoul(end + 1, NULL, 10) : SIZE_MAX;
    return stored->offset <= row_size && stored->length > 0 &&
           stored->length <= (row_size - stored->offset) / hr_type_size(stored->type);
}

bool hr_next_stored_column(struct hr_stored_table *table, struct hr_stored_column *column) {
    const struct hr_column_schema *ours = column_named(table->id, next_word(&table->columns));
    column->ours = ours;
    return read_shape(next_word(&table->columns), table->row_size, column) &&
           (!ours || (ours->type == column->type && ours->length == column->length));
}

bool hr_add_unknown_rows(struct hr_profile *profile, enum hr_table_id table, size_t count) {
    const struct hr_table_schema *schema = &hr_schema[table];
    char *rows = profile->tables[table].count ? NULL : hr_profile_add(profile, table, count);
    for (size_t i = 0; rows && i < schema->column_count; i++)
        hr_set_unknown(&schema->columns[i], rows + schema->columns[i].offset);
    for (size_t row = 1; rows && row < count; row++)
        memcpy(rows + row * schema->row_size, rows, schema->row_size);
    return rows != NULL;
}
