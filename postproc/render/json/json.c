/* Streams JSON, since a tree of a million threads would not fit in memory. */
#include "postproc/render/json/json.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

void hr_json_string(const char *text, FILE *out) {
    json_auto_t *string = text ? json_string_nocheck(text) : json_null();
    json_dumpf(string, out, JSON_ENCODE_ANY);
}

void hr_json_number(double number, FILE *out) {
    if (!isfinite(number))
        fputs("null", out);
    else if (fabs(number) < 0x1p63 && number == floor(number))
        fprintf(out, "%" PRId64, (int64_t)number);
    else
        fprintf(out, "%.12g", number);
}

static void write_items(const struct hr_section *section, union hr_cell cell, bool named,
                        FILE *out) {
    fputc(named ? '{' : '[', out);
    for (size_t i = 0; i < cell.items.count; i++) {
        const struct hr_item *item = hr_item_at(section, cell, i);
        if (i > 0)
            fputs(", ", out);
        if (named) {
            hr_json_string(item->name, out);
            fputs(": ", out);
        }
        if (item->text)
            hr_json_string(item->text, out);
        else
            hr_json_number(item->value, out);
    }
    fputc(named ? '}' : ']', out);
}

void hr_json_cell(const struct hr_section *section, size_t row, size_t column, FILE *out) {
    const struct hr_field *field = &hr_column_at(section, column)->field;
    union hr_cell cell = hr_cell_at(section, row, column);
    if (hr_cell_is_null(field, cell))
        fputs("null", out);
    else if (hr_field_is_nested(field))
        write_items(section, cell, field->flags & HR_MAP, out);
    else if (field->kind == HR_KIND_TEXT)
        hr_json_string(cell.text, out);
    else if (field->kind == HR_KIND_FLAG)
        fputs(cell.integer ? "true" : "false", out);
    else if (hr_kind_is_integer(field->kind))
        fprintf(out, "%" PRId64, cell.integer);
    else
        hr_json_number(cell.number, out);
}

/* What stands between the values of two neighbouring keys, either of which may be NULL for the
 * edge of the row: the objects that end, those that start, and the second key. */
static char *joint(const char *before, const char *after, const char *separator) {
    g_auto(GStrv) old = g_strsplit(before ? before : "", ".", -1);
    g_auto(GStrv) new = g_strsplit(after ? after : "", ".", -1);
    size_t shared = 0;
    while (old[shared] && new[shared] && old[shared + 1] && new[shared + 1] &&
           strcmp(old[shared], new[shared]) == 0)
        shared++;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (size_t i = shared; old[i] && old[i + 1]; i++)
        fputc('}', out);
    if (before && after)
        fputs(separator, out);
    for (size_t i = shared; new[i]; i++) {
        hr_json_string(new[i], out);
        fputs(new[i + 1] ? ": {" : ": ", out);
    }
    fclose(out);
    return text;
}

static void write_section(const struct hr_section *section, FILE *out) {
    bool record = section->shape == HR_RECORD;
    if (record && section->row_count == 0) {
        fputs("null", out);
        return;
    }
    size_t columns = section->columns->len, rows = hr_row_count(section);
    g_autoptr(GPtrArray) joints = g_ptr_array_new_with_free_func(free);
    for (size_t i = 0; i <= columns; i++)
        g_ptr_array_add(joints, joint(i > 0 ? hr_column_at(section, i - 1)->field.key : NULL,
                                      i < columns ? hr_column_at(section, i)->field.key : NULL,
                                      record ? ",\n    " : ", "));
    fputc(record ? '{' : '[', out);
    for (size_t row = 0; row < rows; row++) {
        fputs(record ? "\n    " : row > 0 ? "},\n    {" : "\n    {", out);
        for (size_t column = 0; column < columns; column++) {
            fputs(joints->pdata[column], out);
            hr_json_cell(section, row, column, out);
        }
        fputs(joints->pdata[columns], out);
    }
    if (rows > 0)
        fputs(record ? "\n  " : "}\n  ", out);
    fputc(record ? '}' : ']', out);
}

static bool has_null(const struct hr_section *section, size_t column) {
    const struct hr_field *field = &hr_column_at(section, column)->field;
    for (size_t row = 0; row < hr_row_count(section); row++) {
        union hr_cell cell = hr_cell_at(section, row, column);
        if (hr_cell_is_null(field, cell))
            return true;
        for (size_t i = 0; hr_field_is_nested(field) && i < cell.items.count; i++)
            if (isnan(hr_item_at(section, cell, i)->value))
                return true;
    }
    return false;
}

static void describe(const struct hr_section *section, json_t *unknown, json_t *estimates,
                     json_t *notes) {
    if (section->missing)
        json_object_set_new(unknown, section->key, json_string(section->missing));
    for (size_t i = 0; i < section->columns->len; i++) {
        const struct hr_column *column = hr_column_at(section, i);
        g_autofree char *path = g_strconcat(section->key, ".", column->field.key, NULL);
        if (column->null_because && has_null(section, i))
            json_object_set_new(unknown, path, json_string(column->null_because));
        if (column->field.flags & HR_ESTIMATE)
            json_array_append_new(estimates, json_string(path));
    }
    for (size_t i = 0; i < section->notes->len; i++)
        json_array_append_new(
            notes, json_pack("{ssss}", "section", section->key, "text", section->notes->pdata[i]));
}

void hr_render_json(const struct hr_document *document, FILE *out) {
    json_t *unknown = json_object(), *estimates = json_array(), *notes = json_array();
    json_auto_t *about =
        json_pack("{sososo}", "not_measured", unknown, "estimates", estimates, "notes", notes);
    fputc('{', out);
    for (size_t i = 0; i < document->sections->len; i++) {
        const struct hr_section *section = document->sections->pdata[i];
        if (section->text_only)
            continue;
        fputs("\n  ", out);
        hr_json_string(section->key, out);
        fputs(": ", out);
        write_section(section, out);
        fputc(',', out);
        describe(section, unknown, estimates, notes);
    }
    json_dumpf(about, out, JSON_INDENT(2) | JSON_EMBED);
    fputs("}\n", out);
}
