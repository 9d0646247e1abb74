/* Streams JSON, since a tree of a million threads would not fit in memory. */
#include "postproc/render/json/json.h"

#include "postproc/render/json/thin.h"
#include "postproc/util/complain.h"

#include <math.h>
#include <string.h>

/* A table that may be abridged is whole up to these rows, and else keeps what fits in these bytes.
 */
enum { MOST_ROWS = 1 << 17, ABRIDGED_BYTES = 4 << 20 };

static bool starts_high_control(const char *text) {
    return (unsigned char)text[0] == 0xc2 && ((unsigned char)text[1] & 0xe0) == 0x80;
}

/* jansson hands over whole characters. */
static int write_piece(const char *piece, size_t size, void *out) {
    for (size_t i = 0; i < size; i++) {
        if (i + 1 < size && starts_high_control(piece + i))
            fprintf(out, "\\u%04x", (unsigned char)piece[++i]);
        else
            putc_unlocked(piece[i], out);
    }
    return 0;
}

void hr_json_dump(const json_t *value, FILE *out, size_t flags) {
    json_dump_callback(value, write_piece, out, flags);
}

/* printf, and jansson's objects, would take most of the time for a large table. So the usual
 * strings and numbers are written here, with the same result. */
static bool needs_no_escape(const char *text) {
    while ((unsigned char)*text >= ' ' && *text != '"' && *text != '\\' &&
           !starts_high_control(text))
        text++;
    return !*text;
}

void hr_json_string(const char *text, FILE *out) {
    if (text && needs_no_escape(text)) {
        putc_unlocked('"', out);
        fputs_unlocked(text, out);
        putc_unlocked('"', out);
        return;
    }
    json_auto_t *string = text ? json_string_nocheck(text) : json_null();
    hr_json_dump(string, out, JSON_ENCODE_ANY);
}

/* With the last `decimals` digits after the point, less trailing zeros. */
static void write_decimal(bool is_negative, uint64_t digits, int decimals, FILE *out) {
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[32], *first = text + sizeof text;
    for (int written = 0; digits > 0 || written <= decimals; written++, digits /= 10) {
        if (written == decimals && decimals > 0)
            *--first = '.';
        *--first = (char)('0' + digits % 10);
    }
    if (is_negative)
        *--first = '-';
    while (first < text + sizeof text)
        putc_unlocked(*first++, out);
}

static void write_integer(int64_t integer, FILE *out) {
    write_decimal(integer < 0, integer < 0 ? -(uint64_t)integer : (uint64_t)integer, 0, out);
}

static void write_fraction(double number, FILE *out) {
    double size = fabs(number), scale = 1; /* Such powers of ten are exact. */
    int decimals = 0;
    for (; size >= 1e-4 && size * scale < 1e11; decimals++)
        scale *= 10;
    double scaled = size * scale, whole = floor(scaled);
    /* The product is off by less than 1e-4, which matters only near a tie. */
    if (decimals > 0 && fabs(scaled - whole - 0.5) > 1e-3)
        write_decimal(number < 0, (uint64_t)whole + (scaled - whole > 0.5), decimals, out);
    else
        fprintf(out, "%.12g", number);
}

void hr_json_number(double number, FILE *out) {
    if (!isfinite(number))
        fputs_unlocked("null", out);
    else if (fabs(number) < 0x1p63 && number == floor(number))
        write_integer((int64_t)number, out);
    else
        write_fraction(number, out);
}

static void write_items(const struct hr_section *section, union hr_cell cell, bool named,
                        FILE *out) {
    putc_unlocked(named ? '{' : '[', out);
    for (size_t i = 0; i < cell.items.count; i++) {
        const struct hr_item *item = hr_item_at(section, cell, i);
        if (i > 0)
            fputs_unlocked(", ", out);
        if (named) {
            hr_json_string(item->name, out);
            fputs_unlocked(": ", out);
        }
        if (item->text)
            hr_json_string(item->text, out);
        else
            hr_json_number(item->value, out);
    }
    putc_unlocked(named ? '}' : ']', out);
}

void hr_json_cell(const struct hr_section *section, size_t row, size_t column, FILE *out) {
    const struct hr_field *field = &hr_column_at(section, column)->field;
    union hr_cell cell = hr_cell_at(section, row, column);
    if (hr_cell_is_null(field, cell))
        fputs_unlocked("null", out);
    else if (hr_field_is_nested(field))
        write_items(section, cell, field->flags & HR_MAP, out);
    else if (field->kind == HR_KIND_TEXT)
        hr_json_string(cell.text, out);
    else if (field->kind == HR_KIND_FLAG)
        fputs_unlocked(cell.integer ? "true" : "false", out);
    else if (hr_kind_is_integer(field->kind))
        write_integer(cell.integer, out);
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
        putc_unlocked('}', out);
    if (before && after)
        fputs_unlocked(separator, out);
    for (size_t i = shared; new[i]; i++) {
        hr_json_string(new[i], out);
        fputs_unlocked(new[i + 1] ? ": {" : ": ", out);
    }
    fclose(out);
    return text;
}

/* `kept` has a flag for each row, or is NULL for all. */
static void write_section(const struct hr_section *section, const bool *kept, FILE *out) {
    bool record = section->shape == HR_RECORD;
    if (record && section->row_count == 0) {
        fputs_unlocked("null", out);
        return;
    }
    size_t columns = section->columns->len, rows = hr_row_count(section);
    g_autoptr(GPtrArray) joints = g_ptr_array_new_with_free_func(free);
    for (size_t i = 0; i <= columns; i++)
        g_ptr_array_add(joints, joint(i > 0 ? hr_column_at(section, i - 1)->field.key : NULL,
                                      i < columns ? hr_column_at(section, i)->field.key : NULL,
                                      record ? ",\n    " : ", "));
    putc_unlocked(record ? '{' : '[', out);
    for (size_t row = 0, written = 0; row < rows; row++) {
        if (kept && !kept[row])
            continue;
        fputs_unlocked(record ? "\n    " : written++ > 0 ? "},\n    {" : "\n    {", out);
        for (size_t column = 0; column < columns; column++) {
            fputs_unlocked(joints->pdata[column], out);
            hr_json_cell(section, row, column, out);
        }
        fputs_unlocked(joints->pdata[columns], out);
    }
    if (rows > 0)
        fputs_unlocked(record ? "\n  " : "}\n  ", out);
    putc_unlocked(record ? '}' : ']', out);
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

/* The note stays that of `notes`. */
static json_t *add_note(json_t *notes, const struct hr_section *section, const char *text) {
    json_t *note = json_pack("{ssss}", "section", section->key, "text", text);
    json_array_append_new(notes, note);
    return note;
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
        add_note(notes, section, section->notes->pdata[i]);
}

/* The rows to keep, which the caller frees; or NULL for all. */
static bool *abridge(const struct hr_section *table, json_t *notes) {
    size_t rows = hr_row_count(table), kept = 0;
    if (!table->abridging.in_json || table->document->show_all || rows <= MOST_ROWS)
        return NULL;
    struct hr_thinned thinned = hr_thin(table, ABRIDGED_BYTES);
    json_decref(thinned.summary);
    for (size_t row = 0; row < rows; row++)
        kept += thinned.kept[row];
    g_autofree char *text = g_strdup_printf(
        "Only %s of the %s are listed: the first ones, and the highest and lowest "
        "of each column. --all or --table %s lists every one.",
        hr_show(HR_KIND_COUNT, (double)kept).text, hr_show_count(rows, "row").text, table->key);
    json_object_update_new(
        add_note(notes, table, text),
        json_pack("{sIsI}", "listed_rows", (json_int_t)kept, "all_rows", (json_int_t)rows));
    /* A script that sums the rows may never look at the notes. */
    hr_tell("headroom: `%s` is abridged. %s", table->key, text);
    return thinned.kept;
}

void hr_render_json(const struct hr_document *document, FILE *out) {
    json_t *unknown = json_object(), *estimates = json_array(), *notes = json_array();
    json_auto_t *about =
        json_pack("{sososo}", "not_measured", unknown, "estimates", estimates, "notes", notes);
    putc_unlocked('{', out);
    for (size_t i = 0; i < document->sections->len; i++) {
        const struct hr_section *section = document->sections->pdata[i];
        if (section->text_only)
            continue;
        fputs_unlocked("\n  ", out);
        hr_json_string(section->key, out);
        fputs_unlocked(": ", out);
        g_autofree bool *kept = abridge(section, notes);
        write_section(section, kept, out);
        putc_unlocked(',', out);
        describe(section, unknown, estimates, notes);
    }
    hr_json_dump(about, out, JSON_INDENT(2) | JSON_EMBED);
    fputs_unlocked("}\n", out);
}
