#include "postproc/views/side_by_side.h"

struct hr_field hr_field_of_run(struct hr_document *document, struct hr_field field,
                                const char *run) {
    field.key = hr_printed(document, "%s.%s", field.key, run);
    field.label = hr_printed(document, "%s%s%s", field.label, *field.label ? " " : "", run);
    return field;
}

const struct hr_section *hr_any_table(struct hr_section *const *tables, const char *const *runs) {
    for (size_t run = 0; runs[run]; run++)
        if (tables[run])
            return tables[run];
    return NULL;
}

union hr_cell hr_cell_or_null(const struct hr_section *table, const struct hr_field *field,
                              size_t row, size_t column) {
    return table && row < hr_row_count(table) ? hr_cell_at(table, row, column)
                                              : hr_null_cell(field);
}

struct hr_section *hr_stack_tables(struct hr_document *document, struct hr_section *const *tables,
                                   const char *const *runs, struct hr_field run_field) {
    const struct hr_section *model = hr_any_table(tables, runs);
    if (!model)
        return NULL;
    struct origin {
        size_t run, row;
    };
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct origin));
    for (size_t run = 0; runs[run]; run++)
        for (size_t row = 0; tables[run] && row < hr_row_count(tables[run]); row++)
            g_array_append_vals(list, (&(struct origin){run, row}), 1);
    const struct origin *from = (void *)list->data;
    struct hr_section *table =
        hr_add_table(document, model->key, model->title, model->help, list->len);
    for (size_t i = 0; i < model->columns->len; i++) {
        const struct hr_column *column = hr_column_at(model, i);
        HR_ADD_FIELD(table, column->field, hr_cell_at(tables[from[row].run], from[row].row, i));
        hr_explain_null(table, column->field.key, column->null_because);
        if (i == 0)
            HR_ADD_FIELD(table, run_field, runs[from[row].run]);
    }
    return table;
}

struct hr_section *hr_join_tables(struct hr_document *document, struct hr_section *const *tables,
                                  const char *const *runs, size_t shared) {
    const struct hr_section *model = hr_any_table(tables, runs);
    if (!model)
        return NULL;
    struct hr_section *table =
        hr_add_table(document, model->key, model->title, model->help, hr_row_count(model));
    for (size_t i = 0; i < shared; i++) {
        const struct hr_column *column = hr_column_at(model, i);
        HR_ADD_FIELD(table, column->field, hr_cell_in(column, row));
        hr_explain_null(table, column->field.key, column->null_because);
    }
    for (size_t i = shared; i < model->columns->len; i++) {
        const struct hr_field *field = &hr_column_at(model, i)->field;
        for (size_t run = 0; runs[run]; run++)
            HR_ADD_FIELD(table, hr_field_of_run(document, *field, runs[run]),
                         hr_cell_or_null(tables[run], field, row, i));
    }
    hr_explain_null(table, NULL, hr_column_at(model, shared)->null_because);
    return table;
}
