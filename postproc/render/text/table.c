/* Lays a table out in the width of the terminal. */
#include "postproc/render/text/shorten.h"
#include "postproc/render/text/terminal.h"
#include "postproc/util/words.h"

#include <math.h>

enum { MARGIN = 2, GAP = 2, BAR_WIDTH = 10, COMFORTABLE_NAME = 32, NARROWEST_NAME = 14 };

struct placed_column {
    size_t index;
    const struct hr_field *field;
    char *label;
    size_t width, bar_width;
    size_t indent; /* The deepest, in a tree. */
    char **cells;  /* As shown, once the width is settled. */
};

static bool is_words(const struct hr_field *field) {
    return field->kind == HR_KIND_TEXT || hr_field_is_nested(field);
}

static size_t indent_of(const struct hr_section *table, size_t row) {
    for (size_t column = 0; column < table->columns->len; column++)
        if (hr_column_at(table, column)->field.kind == HR_KIND_DEPTH)
            return 2 * (size_t)CLAMP(hr_cell_at(table, row, column).integer, 0, 16);
    return 0;
}

static void clear_column(void *column) {
    g_free(((struct placed_column *)column)->label);
    g_strfreev(((struct placed_column *)column)->cells);
}

/* The columns that have something to show in the first `rows` rows, each as wide as it needs. */
static GArray *measure(const struct hr_section *table, size_t rows, bool all) {
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(struct placed_column));
    g_array_set_clear_func(columns, clear_column);
    g_autoptr(GString) text = g_string_new("");
    for (size_t index = 0; index < table->columns->len; index++) {
        const struct hr_field *field = &hr_column_at(table, index)->field;
        if (field->kind == HR_KIND_DEPTH || ((field->flags & HR_DETAIL) && !all))
            continue;
        struct placed_column column = {.index = index, .field = field};
        bool has_value = false;
        for (size_t row = 0; row < rows; row++) {
            hr_cell_text(table, row, index, text);
            size_t indent = columns->len == 0 ? indent_of(table, row) : 0;
            column.width = MAX(column.width, indent + hr_text_width(text->str));
            column.indent = MAX(column.indent, indent);
            has_value |= text->len > 0 && !hr_cell_is_null(field, hr_cell_at(table, row, index));
        }
        if (!has_value)
            continue;
        g_string_assign(text, field->flags & HR_ESTIMATE ? "~" : "");
        hr_append_printable(text, field->label);
        column.label = g_strdup(text->str);
        column.width = MAX(column.width, hr_text_width(column.label));
        column.bar_width = (field->flags & HR_BAR) && !is_words(field) ? BAR_WIDTH + 1 : 0;
        g_array_append_val(columns, column);
    }
    return columns;
}

static size_t total_width(const GArray *columns) {
    size_t width = MARGIN;
    for (size_t i = 0; i < columns->len; i++) {
        const struct placed_column *column = &g_array_index(columns, struct placed_column, i);
        width += column->width + column->bar_width + (i > 0 ? GAP : 0);
    }
    return width;
}

/* Narrows the widest columns of words, but none below `least`. */
static void squeeze(GArray *columns, size_t width, size_t least) {
    for (size_t total = total_width(columns); total > width; total--) {
        struct placed_column *widest = NULL;
        for (size_t i = 0; i < columns->len; i++) {
            struct placed_column *column = &g_array_index(columns, struct placed_column, i);
            if (is_words(column->field) && column->width > (widest ? widest->width : least))
                widest = column;
        }
        if (!widest)
            return;
        widest->width--;
    }
}

/* The width that the table would take with its names cut to a comfortable length. */
static size_t comfortable_width(const GArray *columns) {
    size_t width = total_width(columns);
    for (size_t i = 0; i < columns->len; i++) {
        const struct placed_column *column = &g_array_index(columns, struct placed_column, i);
        size_t comfortable = COMFORTABLE_NAME + column->indent;
        if (is_words(column->field) && column->width > comfortable)
            width -= column->width - comfortable;
    }
    return width;
}

static void fit(GArray *columns, size_t width) {
    for (size_t i = columns->len; i-- > 0 && comfortable_width(columns) > width;)
        if (g_array_index(columns, struct placed_column, i).field->flags & HR_OPTIONAL)
            g_array_remove_index(columns, i);
    for (size_t i = columns->len; i-- > 0 && comfortable_width(columns) > width;)
        g_array_index(columns, struct placed_column, i).bar_width = 0;
    squeeze(columns, width, NARROWEST_NAME);
}

/* A column's cells are cut together, so that they can be told apart. */
static void fill_cells(const struct hr_section *table, size_t rows, struct placed_column *column,
                       bool is_first) {
    g_auto(GStrv) whole = g_new0(char *, rows + 1);
    g_autoptr(GString) text = g_string_new("");
    for (size_t row = 0; row < rows; row++) {
        hr_cell_text(table, row, column->index, text);
        whole[row] =
            g_strdup_printf("%*s%s", is_first ? (int)indent_of(table, row) : 0, "", text->str);
    }
    column->cells = hr_cut_names(whole, column->width, hr_shorten_name);
}

static void write_aligned(struct hr_terminal *terminal, const struct placed_column *column,
                          size_t start, enum hr_ink ink, const char *text) {
    size_t width = MIN(hr_text_width(text), column->width);
    hr_move_to(terminal, is_words(column->field) ? start : start + column->width - width);
    hr_write_cut(terminal, ink, text, column->width);
}

static void write_header(struct hr_terminal *terminal, const GArray *columns) {
    size_t start = MARGIN;
    for (size_t i = 0; i < columns->len; i++) {
        const struct placed_column *column = &g_array_index(columns, struct placed_column, i);
        write_aligned(terminal, column, start, HR_INK_FAINT, column->label);
        start += column->width + column->bar_width + GAP;
    }
    hr_end_line(terminal);
}

static void write_row(struct hr_terminal *terminal, const struct hr_section *table,
                      const GArray *columns, size_t row) {
    size_t start = MARGIN;
    for (size_t i = 0; i < columns->len; i++) {
        const struct placed_column *column = &g_array_index(columns, struct placed_column, i);
        union hr_cell cell = hr_cell_at(table, row, column->index);
        enum hr_ink ink = hr_cell_ink(column->field, cell);
        write_aligned(terminal, column, start, ink, column->cells[row]);
        if (column->bar_width) {
            hr_move_to(terminal, start + column->width + 1);
            hr_write_bar(terminal, ink, hr_cell_number(column->field, cell), BAR_WIDTH);
        }
        start += column->width + column->bar_width + GAP;
    }
    hr_end_line(terminal);
}

static void write_rows(struct hr_terminal *terminal, const struct hr_section *table) {
    size_t rows = hr_row_count(table);
    if (table->text_rows && !terminal->style.all)
        rows = MIN(rows, table->text_rows);
    g_autoptr(GArray) columns = measure(table, rows, terminal->style.all);
    if (!terminal->style.all)
        fit(columns, terminal->style.width);
    for (size_t i = 0; i < columns->len; i++)
        fill_cells(table, rows, &g_array_index(columns, struct placed_column, i), i == 0);
    write_header(terminal, columns);
    for (size_t row = 0; row < rows; row++)
        write_row(terminal, table, columns, row);
    if (rows < hr_row_count(table) && !table->brief) {
        g_autofree char *more =
            g_strdup_printf("… and %s (--all shows them)",
                            hr_show_count(hr_row_count(table) - rows, "more row").text);
        hr_write_wrapped(terminal, HR_INK_FAINT, more, MARGIN);
    }
}

static void free_cells(void *column) { hr_packed_unref(((struct hr_column *)column)->cells); }

void hr_write_table(struct hr_terminal *terminal, const struct hr_section *table) {
    if (terminal->style.all || hr_find_column(table, HR_APPLIES) < 0) {
        write_rows(terminal, table);
        return;
    }
    g_autoptr(GArray) columns = g_array_copy(table->columns);
    g_array_set_clear_func(columns, free_cells);
    struct hr_section kept = *table;
    kept.columns = columns;
    kept.row_count = 0;
    for (size_t i = 0; i < columns->len; i++)
        hr_column_at(&kept, i)->cells = hr_packed_new(sizeof(union hr_cell));
    for (size_t row = 0; row < table->row_count; row++) {
        if (!hr_cell_named(table, row, HR_APPLIES).integer)
            continue;
        kept.row_count++;
        for (size_t i = 0; i < columns->len; i++) {
            union hr_cell cell = hr_cell_at(table, row, i);
            hr_packed_append(hr_column_at(&kept, i)->cells, &cell);
        }
    }
    write_rows(terminal, &kept);
}
