/* A section of the shape HR_LISTING: excerpts of source text, with shares in the margin. */
#include "postproc/render/text/terminal.h"

#include <string.h>

enum { MARGIN = 2, SHARE_WIDTH = 8, MIN_NUMBER_WIDTH = 4, GAP = 2 };
/* A line with this much in its margin is bold. */
static const double HOT_SHARE = 0.01;

struct layout {
    const struct hr_section *section;
    size_t heading, line, text; /* Columns. */
    GArray *shares;             /* The columns of shares that have some value. */
    size_t text_start;
};

static const char *text_at(const struct layout *layout, size_t row, size_t column) {
    return hr_cell_at(layout->section, row, column).text;
}

static bool has_value(const struct hr_section *section, size_t row, size_t column) {
    return !hr_cell_is_null(&hr_column_at(section, column)->field,
                            hr_cell_at(section, row, column));
}

static struct layout lay_out(const struct hr_section *section, size_t rows) {
    struct layout layout = {section,
                            (size_t)hr_find_column(section, "heading"),
                            (size_t)hr_find_column(section, "line"),
                            (size_t)hr_find_column(section, "text"),
                            g_array_new(false, false, sizeof(size_t)),
                            0};
    for (size_t column = 0; column < section->columns->len; column++) {
        size_t row = 0;
        while (row < rows && !has_value(section, row, column))
            row++;
        if (row < rows && hr_column_at(section, column)->field.kind == HR_KIND_SHARE)
            g_array_append_val(layout.shares, column);
    }
    g_autoptr(GString) number = g_string_new("");
    size_t width = MIN_NUMBER_WIDTH;
    for (size_t row = 0; row < rows; row++) {
        hr_cell_text(section, row, layout.line, number);
        width = MAX(width, number->len);
    }
    layout.text_start = MARGIN + layout.shares->len * SHARE_WIDTH + GAP + width + GAP;
    return layout;
}

static void write_ending_at(struct hr_terminal *terminal, enum hr_ink ink, const char *text,
                            size_t end) {
    hr_move_to(terminal, end - MIN(end, hr_text_width(text)));
    hr_write(terminal, ink, text);
}

static void write_labels(struct hr_terminal *terminal, const struct layout *layout) {
    for (guint i = 0; i < layout->shares->len; i++)
        write_ending_at(
            terminal, HR_INK_FAINT,
            hr_column_at(layout->section, g_array_index(layout->shares, size_t, i))->field.label,
            MARGIN + (i + 1) * SHARE_WIDTH);
    write_ending_at(terminal, HR_INK_FAINT, "Line", layout->text_start - GAP);
    hr_end_line(terminal);
}

/* Code is read from its start, so it loses its end and not its middle. */
static void cut_end(GString *text, size_t width) {
    if (hr_text_width(text->str) <= width)
        return;
    while (text->len > 0 && hr_text_width(text->str) >= width)
        g_string_truncate(text, (size_t)(g_utf8_prev_char(text->str + text->len) - text->str));
    g_string_append(text, "…");
}

static void write_line(struct hr_terminal *terminal, const struct layout *layout, size_t row,
                       size_t indent) {
    const struct hr_section *section = layout->section;
    g_autoptr(GString) text = g_string_new("");
    enum hr_ink ink = HR_INK_PLAIN;
    for (guint i = 0; i < layout->shares->len; i++) {
        size_t column = g_array_index(layout->shares, size_t, i);
        if (!has_value(section, row, column))
            continue;
        bool is_hot = hr_cell_at(section, row, column).number >= HOT_SHARE;
        ink = is_hot ? HR_INK_BOLD : ink;
        hr_cell_text(section, row, column, text);
        write_ending_at(terminal, is_hot ? HR_INK_BOLD : HR_INK_PLAIN, text->str,
                        MARGIN + (i + 1) * SHARE_WIDTH);
    }
    hr_cell_text(section, row, layout->line, text);
    write_ending_at(terminal, HR_INK_FAINT, text->str, layout->text_start - GAP);
    hr_cell_text(section, row, layout->text, text);
    g_string_erase(text, 0, (gssize)MIN(indent, text->len));
    if (!terminal->style.all)
        cut_end(text, terminal->style.width - MIN(layout->text_start, terminal->style.width));
    hr_move_to(terminal, layout->text_start);
    hr_write(terminal, ink, text->str);
    hr_end_line(terminal);
}

static size_t end_of_excerpt(const struct hr_section *section, size_t row) {
    size_t heading = (size_t)hr_find_column(section, "heading");
    do
        row++;
    while (row < section->row_count && !has_value(section, row, heading));
    return row;
}

static void write_excerpt(struct hr_terminal *terminal, const struct layout *layout, size_t first,
                          size_t end) {
    g_autoptr(GString) heading = g_string_new("");
    hr_cell_text(layout->section, first, layout->heading, heading);
    hr_move_to(terminal, MARGIN);
    hr_write_cut(terminal, HR_INK_BOLD, heading->str,
                 terminal->style.all ? SIZE_MAX : terminal->style.width - MARGIN);
    hr_end_line(terminal);
    size_t caveat = (size_t)hr_find_column(layout->section, "caveat");
    if (has_value(layout->section, first, caveat))
        hr_write_wrapped(terminal, HR_INK_FAIR, text_at(layout, first, caveat), MARGIN);
    size_t indent = SIZE_MAX; /* What all its lines have, which only takes room. */
    for (size_t row = first; row < end; row++) {
        const char *text = text_at(layout, row, layout->text);
        if (*text)
            indent = MIN(indent, strspn(text, " "));
    }
    for (size_t row = first; row < end; row++)
        write_line(terminal, layout, row, indent);
}

void hr_write_listing(struct hr_terminal *terminal, const struct hr_section *listing) {
    size_t rows = 0, left_out = 0;
    for (size_t row = 0; row < listing->row_count; row = end_of_excerpt(listing, row)) {
        if (terminal->style.all || !listing->text_rows || row < listing->text_rows)
            rows = end_of_excerpt(listing, row);
        else
            left_out++;
    }
    struct layout layout = lay_out(listing, rows);
    write_labels(terminal, &layout);
    for (size_t row = 0; row < rows; row = end_of_excerpt(listing, row)) {
        if (row > 0)
            hr_end_line(terminal);
        write_excerpt(terminal, &layout, row, end_of_excerpt(listing, row));
    }
    g_array_unref(layout.shares);
    if (left_out > 0) {
        g_autofree char *more = g_strdup_printf("… and %s (--all shows them)",
                                                hr_show_count(left_out, "more excerpt").text);
        hr_write_wrapped(terminal, HR_INK_FAINT, more, MARGIN);
    }
}
