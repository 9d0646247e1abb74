#include "postproc/document/document.h"

#include <math.h>
#include <string.h>

static const char *keep(struct hr_document *document, const char *text) {
    if (!text)
        return NULL;
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(document->strings, mended ? mended : text);
}

static void free_section(void *pointer) {
    struct hr_section *section = pointer;
    g_array_unref(section->columns);
    g_array_unref(section->cells);
    g_array_unref(section->items);
    g_ptr_array_unref(section->notes);
    g_free(section);
}

struct hr_document *hr_document_new(const char *command, const char *title) {
    struct hr_document *document = g_new0(struct hr_document, 1);
    document->sections = g_ptr_array_new_with_free_func(free_section);
    document->strings = g_string_chunk_new(1 << 16);
    document->command = keep(document, command);
    document->title = keep(document, title);
    return document;
}

void hr_document_free(struct hr_document *document) {
    if (!document)
        return;
    g_ptr_array_unref(document->sections);
    g_string_chunk_free(document->strings);
    g_free(document);
}

struct hr_section *hr_add_table(struct hr_document *document, const char *key, const char *title,
                                const char *help, const struct hr_field *fields) {
    struct hr_section *section = g_new(struct hr_section, 1);
    *section = (struct hr_section){
        .key = keep(document, key),
        .title = keep(document, title),
        .help = keep(document, help),
        .view = document->view,
        .shape = HR_TABLE,
        .columns = g_array_new(FALSE, FALSE, sizeof(struct hr_column)),
        .cells = g_array_new(FALSE, FALSE, sizeof(union hr_cell)),
        .items = g_array_new(FALSE, FALSE, sizeof(struct hr_item)),
        .notes = g_ptr_array_new(),
        .document = document,
    };
    g_ptr_array_add(document->sections, section);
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
    g_assert(section->shape == HR_RECORD || section->cells->len == 0);
    struct hr_column column = {.field = *field};
    column.field.key = keep(section->document, field->key);
    column.field.label = keep(section->document, field->label);
    column.field.help = keep(section->document, field->help);
    g_array_append_val(section->columns, column);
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

static const struct hr_field *next_field(const struct hr_section *section) {
    return &hr_column_at(section, section->cells->len % section->columns->len)->field;
}

static void put(struct hr_section *section, union hr_cell cell) {
    g_array_append_val(section->cells, cell);
}

void hr_put_number(struct hr_section *section, double number) {
    const struct hr_field *field = next_field(section);
    g_assert(field->kind != HR_KIND_TEXT && !hr_field_is_nested(field));
    if (!hr_kind_is_integer(field->kind))
        put(section, (union hr_cell){.number = isfinite(number) ? number : NAN});
    else if (fabs(number) < 0x1p63)
        put(section, (union hr_cell){.integer = llround(number)});
    else
        put(section, (union hr_cell){.integer = HR_NULL_INTEGER});
}

void hr_put_integer(struct hr_section *section, int64_t integer) {
    const struct hr_field *field = next_field(section);
    if (hr_kind_is_integer(field->kind) && !hr_field_is_nested(field))
        put(section, (union hr_cell){.integer = integer});
    else
        hr_put_number(section, integer == HR_NULL_INTEGER ? NAN : (double)integer);
}

void hr_put_text(struct hr_section *section, const char *text) {
    g_assert(next_field(section)->kind == HR_KIND_TEXT);
    put(section, (union hr_cell){.text = keep(section->document, text)});
}

void hr_put_format(struct hr_section *section, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    hr_put_text(section, text);
}

void hr_put_null(struct hr_section *section) {
    const struct hr_field *field = next_field(section);
    if (hr_field_is_nested(field))
        put(section, (union hr_cell){.items = {.first = UINT32_MAX}});
    else if (field->kind == HR_KIND_TEXT)
        hr_put_text(section, NULL);
    else
        hr_put_number(section, NAN);
}

void hr_put_known_integer(struct hr_section *section, int64_t integer) {
    hr_put_integer(section, integer < 0 ? HR_NULL_INTEGER : integer);
}

void hr_put_known_text(struct hr_section *section, const char *text) {
    hr_put_text(section, text && *text ? text : NULL);
}

void hr_put_items(struct hr_section *section) {
    g_assert(hr_field_is_nested(next_field(section)));
    put(section, (union hr_cell){.items = {.first = section->items->len}});
}

void hr_put_item(struct hr_section *section, const char *name, double value) {
    struct hr_item item = {keep(section->document, name), isfinite(value) ? value : NAN};
    g_array_append_val(section->items, item);
    g_array_index(section->cells, union hr_cell, section->cells->len - 1).items.count++;
}

void hr_add_note(struct hr_section *section, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(section->notes, (void *)keep(section->document, text));
}

struct hr_section *hr_find_section(const struct hr_document *document, const char *key) {
    for (size_t i = 0; i < document->sections->len; i++) {
        struct hr_section *section = document->sections->pdata[i];
        if (g_ascii_strcasecmp(section->key, key) == 0)
            return section;
    }
    return NULL;
}

int hr_find_column(const struct hr_section *section, const char *key) {
    for (size_t i = 0; i < section->columns->len; i++)
        if (strcmp(hr_column_at(section, i)->field.key, key) == 0)
            return (int)i;
    return -1;
}

static size_t existing_column(const struct hr_section *section, const char *key) {
    int column = hr_find_column(section, key);
    g_assert(column >= 0);
    return (size_t)column;
}

void hr_explain_null(struct hr_section *section, const char *key, const char *reason) {
    reason = keep(section->document, reason);
    if (key)
        hr_column_at(section, existing_column(section, key))->null_because = reason;
    for (size_t i = 0; !key && i < section->columns->len; i++)
        if (!hr_column_at(section, i)->null_because)
            hr_column_at(section, i)->null_because = reason;
}

void hr_flag_column(struct hr_section *section, const char *key, unsigned flags) {
    hr_column_at(section, existing_column(section, key))->field.flags |= flags;
}

bool hr_cell_is_null(const struct hr_field *field, union hr_cell cell) {
    if (hr_field_is_nested(field))
        return cell.items.first == UINT32_MAX;
    if (field->kind == HR_KIND_TEXT)
        return !cell.text;
    return hr_kind_is_integer(field->kind) ? cell.integer == HR_NULL_INTEGER : isnan(cell.number);
}

double hr_cell_number(const struct hr_field *field, union hr_cell cell) {
    if (field->kind == HR_KIND_TEXT || hr_field_is_nested(field) || hr_cell_is_null(field, cell))
        return NAN;
    return hr_kind_is_integer(field->kind) ? (double)cell.integer : cell.number;
}

struct row_order {
    const struct hr_field *field;
    size_t column;
    int direction;
};

static int compare_rows(const void *left, const void *right, void *context) {
    const struct row_order *order = context;
    union hr_cell a = ((const union hr_cell *)left)[order->column];
    union hr_cell b = ((const union hr_cell *)right)[order->column];
    int a_null = hr_cell_is_null(order->field, a), b_null = hr_cell_is_null(order->field, b);
    if (a_null || b_null)
        return a_null - b_null;
    if (order->field->kind == HR_KIND_TEXT)
        return order->direction > 0 ? strcmp(a.text, b.text) : strcmp(b.text, a.text);
    double x = hr_cell_number(order->field, a), y = hr_cell_number(order->field, b);
    return order->direction * ((x > y) - (x < y));
}

void hr_sort_rows(struct hr_section *section, const char *key, bool descending) {
    size_t column = existing_column(section, key);
    struct row_order order = {&hr_column_at(section, column)->field, column, descending ? -1 : 1};
    if (hr_row_count(section) > 1)
        g_qsort_with_data(section->cells->data, (int)hr_row_count(section),
                          section->columns->len * sizeof(union hr_cell), compare_rows, &order);
}
