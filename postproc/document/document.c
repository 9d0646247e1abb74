#include "postproc/document/document.h"

#include <math.h>
#include <string.h>

static const char *keep(struct hr_document *document, const char *text) {
    if (!text)
        return NULL;
    if (document->last_string && strcmp(text, document->last_string) == 0)
        return document->last_string;
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    return document->last_string =
               g_string_chunk_insert_const(document->strings, mended ? mended : text);
}

static void free_section(void *pointer) {
    struct hr_section *section = pointer;
    for (size_t i = 0; i < section->columns->len; i++)
        hr_packed_unref(hr_column_at(section, i)->cells);
    g_array_unref(section->columns);
    g_ptr_array_unref(section->notes);
    g_free(section);
}

struct hr_document *hr_document_new(const char *command, const char *title) {
    struct hr_document *document = g_new0(struct hr_document, 1);
    document->sections = g_ptr_array_new_with_free_func(free_section);
    document->items = hr_packed_new(sizeof(struct hr_item));
    document->strings = g_string_chunk_new(1 << 16);
    document->command = keep(document, command);
    document->title = keep(document, title);
    return document;
}

void hr_document_free(struct hr_document *document) {
    if (!document)
        return;
    g_ptr_array_unref(document->sections);
    hr_packed_unref(document->items);
    g_string_chunk_free(document->strings);
    g_free(document);
}

struct hr_section *hr_add_table(struct hr_document *document, const char *key, const char *title,
                                const char *help, size_t row_count) {
    struct hr_section *section = g_new(struct hr_section, 1);
    *section = (struct hr_section){
        .key = keep(document, key),
        .title = keep(document, title),
        .help = keep(document, help),
        .view = document->view,
        .shape = HR_TABLE,
        .row_count = row_count,
        .columns = g_array_new(FALSE, FALSE, sizeof(struct hr_column)),
        .notes = g_ptr_array_new(),
        .document = document,
    };
    g_ptr_array_add(document->sections, section);
    return section;
}

struct hr_section *hr_add_record(struct hr_document *document, const char *key, const char *title,
                                 const char *help) {
    struct hr_section *section = hr_add_table(document, key, title, help, 1);
    section->shape = HR_RECORD;
    return section;
}

void hr_add_empty_column(struct hr_section *section, struct hr_field field) {
    struct hr_column column = {.field = field, .cells = hr_packed_new(sizeof(union hr_cell))};
    column.field.key = keep(section->document, field.key);
    column.field.label = keep(section->document, field.label);
    column.field.help = keep(section->document, field.help);
    g_array_append_val(section->columns, column);
}

static struct hr_column *last_column(const struct hr_section *section) {
    return hr_column_at(section, section->columns->len - 1);
}

static void append_cell(struct hr_section *section, union hr_cell cell) {
    hr_packed_append(last_column(section)->cells, &cell);
}

void hr_set_text(struct hr_section *section, const char *text) {
    g_assert(last_column(section)->field.kind == HR_KIND_TEXT);
    append_cell(section, (union hr_cell){.text = keep(section->document, text)});
}

void hr_set_number(struct hr_section *section, double number) {
    const struct hr_field *field = &last_column(section)->field;
    g_assert(field->kind != HR_KIND_TEXT && !hr_field_is_nested(field));
    union hr_cell cell = {.number = isfinite(number) ? number : NAN};
    if (hr_kind_is_integer(field->kind))
        cell.integer = fabs(number) < 0x1p63 ? llround(number) : HR_NULL_INTEGER;
    append_cell(section, cell);
}

void hr_set_integer(struct hr_section *section, int64_t integer) {
    const struct hr_field *field = &last_column(section)->field;
    if (hr_kind_is_integer(field->kind) && !hr_field_is_nested(field))
        append_cell(section, (union hr_cell){.integer = integer});
    else
        hr_set_number(section, integer == HR_NULL_INTEGER ? NAN : (double)integer);
}

void hr_set_size(struct hr_section *section, size_t size) {
    hr_set_integer(section, (int64_t)size);
}

void hr_set_items(struct hr_section *section, struct hr_items items) {
    g_assert(hr_field_is_nested(&last_column(section)->field));
    append_cell(section, (union hr_cell){.items = items});
}

void hr_set_copy(struct hr_section *section, union hr_cell cell) {
    const struct hr_field *field = &last_column(section)->field;
    g_assert(!hr_field_is_nested(field));
    if (field->kind == HR_KIND_TEXT)
        cell.text = keep(section->document, cell.text);
    append_cell(section, cell);
}

const char *hr_adopt_text(struct hr_document *document, char *text) {
    const char *kept = keep(document, text);
    g_free(text);
    return kept;
}

const char *hr_printed(struct hr_document *document, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return hr_adopt_text(document, text);
}

static void append_item(struct hr_document *document, struct hr_items *items, struct hr_item item) {
    if (items->count == 0)
        items->first = (uint32_t)hr_packed_count(document->items);
    g_assert(items->first + items->count == hr_packed_count(document->items));
    hr_packed_append(document->items, &item);
    items->count++;
}

void hr_add_item(struct hr_document *document, struct hr_items *items, const char *name,
                 double value) {
    append_item(document, items,
                (struct hr_item){keep(document, name), isfinite(value) ? value : NAN, NULL});
}

void hr_add_text_item(struct hr_document *document, struct hr_items *items, const char *name,
                      const char *text) {
    append_item(document, items, (struct hr_item){keep(document, name), 0, keep(document, text)});
}

struct hr_items hr_list_of(struct hr_document *document, const double *values, size_t count) {
    struct hr_items items = {0};
    for (size_t i = 0; i < count; i++)
        hr_add_item(document, &items, NULL, values[i]);
    return items;
}

struct hr_field hr_field_within(struct hr_document *document, const char *object,
                                struct hr_field field) {
    field.key = hr_printed(document, "%s.%s", object, field.key);
    return field;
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

union hr_cell hr_null_cell(const struct hr_field *field) {
    if (hr_field_is_nested(field))
        return (union hr_cell){.items = {.first = UINT32_MAX}};
    if (field->kind == HR_KIND_TEXT)
        return (union hr_cell){.text = NULL};
    return hr_kind_is_integer(field->kind) ? (union hr_cell){.integer = HR_NULL_INTEGER}
                                           : (union hr_cell){.number = NAN};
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
    union hr_cell *cells;
    int direction;
};

static int compare_rows(const void *left, const void *right, void *context) {
    const struct row_order *order = context;
    const struct hr_field *field = order->field;
    union hr_cell a = order->cells[*(const size_t *)left];
    union hr_cell b = order->cells[*(const size_t *)right];
    int a_null = hr_cell_is_null(field, a), b_null = hr_cell_is_null(field, b);
    if (a_null || b_null)
        return a_null - b_null;
    if (field->kind == HR_KIND_TEXT)
        return order->direction > 0 ? strcmp(a.text, b.text) : strcmp(b.text, a.text);
    double x = hr_cell_number(field, a), y = hr_cell_number(field, b);
    return order->direction * ((x > y) - (x < y));
}

/* The caller frees them. */
static union hr_cell *all_cells(const struct hr_column *column, size_t count) {
    union hr_cell *cells = g_new(union hr_cell, count);
    for (size_t row = 0; row < count; row++)
        cells[row] = hr_cell_in(column, row);
    return cells;
}

void hr_sort_rows(struct hr_section *section, const char *key, bool descending) {
    const struct hr_column *by = hr_column_at(section, existing_column(section, key));
    size_t count = section->row_count;
    if (count < 2)
        return;
    struct row_order order = {&by->field, all_cells(by, count), descending ? -1 : 1};
    g_autofree size_t *rows = g_new(size_t, count);
    for (size_t row = 0; row < count; row++)
        rows[row] = row;
    g_qsort_with_data(rows, (int)count, sizeof *rows, compare_rows, &order);
    g_free(order.cells);
    for (size_t i = 0; i < section->columns->len; i++) {
        struct hr_column *column = hr_column_at(section, i);
        g_autofree union hr_cell *unsorted = all_cells(column, count);
        hr_packed_unref(column->cells);
        column->cells = hr_packed_new(sizeof(union hr_cell));
        for (size_t row = 0; row < count; row++)
            hr_packed_append(column->cells, &unsorted[rows[row]]);
    }
}
