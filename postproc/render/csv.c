#include "postproc/render/csv.h"

#include "postproc/render/json/json.h"
#include "postproc/util/words.h"

#include <math.h>
#include <string.h>

static void write_text(const char *text, FILE *out) {
    g_autoptr(GString) cell = g_string_new("");
    hr_append_printable(cell, text);
    /* A spreadsheet would run such a cell as a formula. */
    char first = cell->str[strspn(cell->str, " ")];
    if (first && strchr("=+-@", first))
        g_string_prepend_c(cell, '\'');
    bool quoted = strpbrk(cell->str, "\",;");
    g_string_replace(cell, "\"", "\"\"", 0);
    fprintf(out, quoted ? "\"%s\"" : "%s", cell->str);
}

static void write_items(const struct hr_section *section, union hr_cell cell, FILE *out) {
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < cell.items.count; i++) {
        const struct hr_item *item = hr_item_at(section, cell, i);
        if (i > 0)
            g_string_append_c(text, ' ');
        if (item->name)
            g_string_append_printf(text, "%s=", item->name);
        if (!isnan(item->value))
            g_string_append_printf(text, item->value == floor(item->value) ? "%.0f" : "%.12g",
                                   item->value);
    }
    write_text(text->str, out);
}

static void write_cell(const struct hr_section *section, size_t row, size_t column, FILE *out) {
    const struct hr_field *field = &hr_column_at(section, column)->field;
    union hr_cell cell = hr_cell_at(section, row, column);
    if (hr_cell_is_null(field, cell))
        return;
    if (hr_field_is_nested(field))
        write_items(section, cell, out);
    else if (field->kind == HR_KIND_TEXT)
        write_text(cell.text, out);
    else
        hr_json_cell(section, row, column, out);
}

static void write_table(const struct hr_section *table, FILE *out) {
    size_t columns = table->columns->len;
    for (size_t column = 0; column < columns; column++) {
        write_text(hr_column_at(table, column)->field.key, out);
        fputc(column + 1 < columns ? ',' : '\n', out);
    }
    for (size_t row = 0; row < hr_row_count(table); row++)
        for (size_t column = 0; column < columns; column++) {
            write_cell(table, row, column, out);
            fputc(column + 1 < columns ? ',' : '\n', out);
        }
}

static void write_records(const struct hr_document *document, FILE *out) {
    fputs("section,key,value\n", out);
    for (size_t i = 0; i < document->sections->len; i++) {
        const struct hr_section *record = document->sections->pdata[i];
        if (record->shape != HR_RECORD || record->text_only)
            continue;
        for (size_t column = 0; column < record->columns->len; column++) {
            write_text(record->key, out);
            fputc(',', out);
            write_text(hr_column_at(record, column)->field.key, out);
            fputc(',', out);
            write_cell(record, 0, column, out);
            fputc('\n', out);
        }
    }
}

void hr_render_csv(const struct hr_document *document, FILE *out) {
    const struct hr_section *section =
        document->csv_table ? hr_find_section(document, document->csv_table) : NULL;
    for (size_t i = 0; (!section || section->text_only) && i < document->sections->len; i++)
        section = document->sections->pdata[i];
    if (section && section->shape != HR_RECORD)
        write_table(section, out);
    else
        write_records(document, out);
}
