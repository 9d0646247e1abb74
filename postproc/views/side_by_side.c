#include "postproc/views/side_by_side.h"

#include "postproc/analysis/sets/repeats.h"

#include <math.h>

GPtrArray *hr_typical_views(GPtrArray *const *sets, size_t count,
                            void (*view)(const struct hr_run_model *, struct hr_document *)) {
    GPtrArray *views = g_ptr_array_new_with_free_func((GDestroyNotify)hr_document_free);
    for (size_t i = 0; i < count; i++) {
        const struct hr_digest *typical = hr_typical_run(sets[i]);
        struct hr_error ignored; /* It was read a moment ago. */
        g_autoptr(hr_run_model) run =
            typical ? hr_load_with_counts(typical->path, typical->counts, &ignored) : NULL;
        g_ptr_array_add(views, hr_document_new("report", ""));
        if (run)
            view(run, views->pdata[i]);
    }
    return views;
}

double hr_number_in(const struct hr_document *view, const char *section_key, const char *key) {
    const struct hr_section *section = hr_find_section(view, section_key);
    int column = section && hr_row_count(section) ? hr_find_column(section, key) : -1;
    return column < 0 ? NAN
                      : hr_cell_number(&hr_column_at(section, column)->field,
                                       hr_cell_at(section, 0, column));
}

void hr_add_run_fields(struct hr_section *table, const struct hr_field *field,
                       const char *const *runs) {
    for (; *runs; runs++) {
        g_autofree char *key = g_strconcat(field->key, ".", *runs, NULL);
        g_autofree char *label = g_strconcat(field->label, *field->label ? " " : "", *runs, NULL);
        hr_add_field(table, &(struct hr_field){key, label, field->kind, field->help, field->flags});
    }
}

void hr_copy_cell(struct hr_section *to, const struct hr_section *from, size_t row, size_t column) {
    const struct hr_field *field = &hr_column_at(from, column)->field;
    union hr_cell cell = hr_cell_at(from, row, column);
    if (hr_cell_is_null(field, cell)) {
        hr_put_null(to);
    } else if (hr_field_is_nested(field)) {
        hr_put_items(to);
        for (size_t i = 0; i < cell.items.count; i++)
            hr_put_item(to, hr_item_at(from, cell, i)->name, hr_item_at(from, cell, i)->value);
    } else if (field->kind == HR_KIND_TEXT) {
        hr_put_text(to, cell.text);
    } else {
        hr_put_number(to, hr_cell_number(field, cell));
    }
}

const struct hr_section *hr_any_section(const GPtrArray *views, const char *key) {
    const struct hr_section *section = NULL;
    for (guint i = 0; !section && i < views->len; i++)
        section = hr_find_section(views->pdata[i], key);
    return section;
}

static void add_column_like(struct hr_section *table, const struct hr_column *column) {
    hr_add_field(table, &column->field);
    hr_explain_null(table, column->field.key, column->null_because);
}

struct hr_section *hr_stack_tables(struct hr_document *document, const char *key,
                                   const GPtrArray *views, const struct hr_field *run_field,
                                   const char *const *runs) {
    const struct hr_section *model = hr_any_section(views, key);
    if (!model)
        return NULL;
    struct hr_section *table = hr_add_table(document, key, model->title, model->help, NULL);
    for (size_t column = 0; column < model->columns->len; column++) {
        add_column_like(table, hr_column_at(model, column));
        if (column == 0)
            hr_add_field(table, run_field);
    }
    for (guint run = 0; run < views->len; run++) {
        const struct hr_section *from = hr_find_section(views->pdata[run], key);
        for (size_t row = 0; from && row < hr_row_count(from); row++)
            for (size_t column = 0; column < from->columns->len; column++) {
                hr_copy_cell(table, from, row, column);
                if (column == 0)
                    hr_put_text(table, runs[run]);
            }
    }
    return table;
}

static void put_joined(struct hr_section *table, const GPtrArray *views, size_t row,
                       size_t column) {
    for (guint run = 0; run < views->len; run++) {
        const struct hr_section *from = hr_find_section(views->pdata[run], table->key);
        if (from && row < hr_row_count(from))
            hr_copy_cell(table, from, row, column);
        else
            hr_put_null(table);
    }
}

struct hr_section *hr_join_tables(struct hr_document *document, const char *key,
                                  const GPtrArray *views, size_t shared, const char *const *runs) {
    const struct hr_section *model = hr_any_section(views, key);
    if (!model)
        return NULL;
    struct hr_section *table = hr_add_table(document, key, model->title, model->help, NULL);
    for (size_t column = 0; column < model->columns->len; column++)
        if (column < shared)
            add_column_like(table, hr_column_at(model, column));
        else
            hr_add_run_fields(table, &hr_column_at(model, column)->field, runs);
    hr_explain_null(table, NULL, hr_column_at(model, shared)->null_because);
    for (size_t row = 0; row < hr_row_count(model); row++)
        for (size_t column = 0; column < model->columns->len; column++)
            if (column < shared)
                hr_copy_cell(table, model, row, column);
            else
                put_joined(table, views, row, column);
    return table;
}
