/* Fills cells left to right, row after row, for the views that do not use HR_ADD_COLUMN yet. */
#include "postproc/document/document.h"

#include <math.h>
#include <string.h>

struct hr_section *hr_add_table(struct hr_document *document, const char *key, const char *title,
                                const char *help, const struct hr_field *fields) {
    struct hr_section *section = hr_new_table(document, key, title, help, 0);
    hr_add_fields(section, NULL, fields);
    return section;
}

struct hr_section *hr_add_record(struct hr_document *document, const char *key, const char *title,
                                 const char *help, const struct hr_field *fields) {
    struct hr_section *section = hr_add_table(document, key, title, help, fields);
    section->shape = HR_RECORD;
    return section;
}

void hr_add_field(struct hr_section *section, const struct hr_field *field) {
    hr_add_empty_column(section, *field);
}

void hr_add_fields(struct hr_section *section, const char *prefix, const struct hr_field *fields) {
    for (; fields && fields->key; fields++) {
        struct hr_field field = *fields;
        g_autofree char *key = prefix ? g_strconcat(prefix, ".", field.key, NULL) : NULL;
        if (key)
            field.key = key;
        hr_add_field(section, &field);
    }
}

/* Makes room for the next cell, and hides the columns after it from the setters. */
#define PUT(section, setter, value)                                                                \
    do {                                                                                           \
        guint columns = (section)->columns->len;                                                   \
        size_t row = (section)->cells_put / columns, at = (section)->cells_put++ % columns;        \
        struct hr_column *column = hr_column_at(section, at);                                      \
        if ((row & (row - 1)) == 0)                                                                \
            column->cells = g_renew(union hr_cell, column->cells, 2 * row + 1);                    \
        (section)->row_count = row + 1;                                                            \
        (section)->columns->len = (guint)at + 1;                                                   \
        setter(section, row, value);                                                               \
        (section)->columns->len = columns;                                                         \
    } while (0)

void hr_put_number(struct hr_section *section, double number) {
    PUT(section, hr_set_number, number);
}
void hr_put_integer(struct hr_section *section, int64_t integer) {
    PUT(section, hr_set_integer, integer);
}
void hr_put_text(struct hr_section *section, const char *text) { PUT(section, hr_set_text, text); }

void hr_put_format(struct hr_section *section, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    hr_put_text(section, text);
}

void hr_put_null(struct hr_section *section) {
    size_t next = section->cells_put % section->columns->len;
    PUT(section, hr_set_copy, hr_null_cell(&hr_column_at(section, next)->field));
}

void hr_put_known_integer(struct hr_section *section, int64_t integer) {
    hr_put_integer(section, integer < 0 ? HR_NULL_INTEGER : integer);
}

void hr_put_known_text(struct hr_section *section, const char *text) {
    hr_put_text(section, text && *text ? text : NULL);
}

void hr_put_items(struct hr_section *section) { PUT(section, hr_set_items, (struct hr_items){0}); }

void hr_put_item(struct hr_section *section, const char *name, double value) {
    size_t last = (section->cells_put - 1) % section->columns->len;
    union hr_cell *cell = &hr_column_at(section, last)->cells[section->row_count - 1];
    hr_add_item(section->document, &cell->items, name, value);
}
