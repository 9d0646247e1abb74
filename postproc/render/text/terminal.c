#include "postproc/render/text/terminal.h"

#include "postproc/render/text/shorten.h"
#include "postproc/util/words.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 100, MIN_WIDTH = 40, MAX_WIDTH = 1000 };

static bool is_set(const char *variable) {
    const char *value = g_getenv(variable);
    return value && *value;
}

struct hr_text_style hr_text_style_for(FILE *out) {
    struct winsize window = {0};
    bool terminal = ioctl(fileno(out), TIOCGWINSZ, &window) == 0;
    guint64 width = window.ws_col ? window.ws_col : DEFAULT_WIDTH;
    if (is_set("COLUMNS"))
        g_ascii_string_to_unsigned(g_getenv("COLUMNS"), 10, 1, G_MAXINT, &width, NULL);
    bool forced = is_set("CLICOLOR_FORCE") && g_strcmp0(g_getenv("CLICOLOR_FORCE"), "0") != 0;
    bool capable = terminal && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (struct hr_text_style){.width = CLAMP(width, MIN_WIDTH, MAX_WIDTH),
                                  .colour = !is_set("NO_COLOR") && (capable || forced)};
}

void hr_write(struct hr_terminal *terminal, enum hr_ink ink, const char *text) {
    static const int codes[] = {[HR_INK_BOLD] = 1,
                                [HR_INK_FAINT] = 2,
                                [HR_INK_GOOD] = 32,
                                [HR_INK_FAIR] = 33,
                                [HR_INK_POOR] = 31};
    if (!*text)
        return;
    fprintf(terminal->out, "%*s", (int)terminal->pending_spaces, "");
    terminal->pending_spaces = 0;
    if (terminal->style.colour && ink != HR_INK_PLAIN)
        fprintf(terminal->out, "\033[%dm%s\033[0m", codes[ink], text);
    else
        fputs(text, terminal->out);
    terminal->column += hr_text_width(text);
}

void hr_write_cut(struct hr_terminal *terminal, enum hr_ink ink, const char *text, size_t width) {
    g_autofree char *shorter = hr_shorten_name(text, width);
    g_autofree char *cut = hr_cut_name(shorter, width);
    hr_write(terminal, ink, cut);
}

void hr_write_wrapped(struct hr_terminal *terminal, enum hr_ink ink, const char *text,
                      size_t indent) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    g_autoptr(GString) line = g_string_new("");
    hr_move_to(terminal, indent);
    size_t end = terminal->column;
    for (char **word = words; *word; word++) {
        size_t width = hr_text_width(*word);
        if (line->len > 0 && end + 1 + width > terminal->style.width) {
            hr_write(terminal, ink, line->str);
            hr_end_line(terminal);
            hr_move_to(terminal, end = indent);
            g_string_truncate(line, 0);
        }
        end += width + (line->len > 0);
        g_string_append_printf(line, "%s%s", line->len > 0 ? " " : "", *word);
    }
    hr_write(terminal, ink, line->str);
    hr_end_line(terminal);
}

void hr_write_bar(struct hr_terminal *terminal, enum hr_ink ink, double share, size_t width) {
    if (isnan(share))
        return;
    size_t filled = (size_t)lround(CLAMP(share, 0, 1) * (double)width);
    g_autoptr(GString) full = g_string_new("");
    g_autoptr(GString) empty = g_string_new("");
    for (size_t i = 0; i < width; i++)
        g_string_append(i < filled ? full : empty, i < filled ? "█" : "░");
    hr_write(terminal, ink, full->str);
    hr_write(terminal, HR_INK_FAINT, empty->str);
}

void hr_move_to(struct hr_terminal *terminal, size_t column) {
    if (column > terminal->column) {
        terminal->pending_spaces += column - terminal->column;
        terminal->column = column;
    }
}

void hr_end_line(struct hr_terminal *terminal) {
    fputc('\n', terminal->out);
    terminal->column = terminal->pending_spaces = 0;
    terminal->lines++;
}

static void append_items(const struct hr_section *section, const struct hr_field *field,
                         union hr_cell cell, GString *text) {
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    bool sparkline = (field->flags & HR_LIST) && (field->flags & HR_BAR);
    for (size_t i = 0; i < cell.items.count; i++) {
        const struct hr_item *item = hr_item_at(section, cell, i);
        if (sparkline) {
            g_string_append(
                text, isnan(item->value) ? " " : levels[lround(CLAMP(item->value, 0, 1) * 7)]);
            continue;
        }
        g_string_append(text, i > 0 ? ", " : "");
        if (item->name) {
            hr_append_printable(text, item->name);
            g_string_append(text, ": ");
        }
        hr_append_printable(text, item->text ? item->text : hr_show(field->kind, item->value).text);
    }
}

void hr_cell_text(const struct hr_section *section, size_t row, size_t column, GString *text) {
    const struct hr_field *field = &hr_column_at(section, column)->field;
    union hr_cell cell = hr_cell_at(section, row, column);
    g_string_truncate(text, 0);
    if (hr_cell_is_null(field, cell)) {
        g_string_append(text, section->null_text ? section->null_text : "-");
    } else if (hr_field_is_nested(field)) {
        append_items(section, field, cell, text);
    } else if (field->kind == HR_KIND_TEXT) {
        hr_append_printable(text, cell.text);
    } else {
        double number = hr_cell_number(field, cell);
        if ((field->flags & HR_SIGNED) && number > 0)
            g_string_append_c(text, '+');
        g_string_append(text, field->flags & HR_FINE ? hr_show_fine(number).text
                                                     : hr_show(field->kind, number).text);
    }
}

enum hr_ink hr_cell_ink(const struct hr_field *field, union hr_cell cell) {
    if (hr_cell_is_null(field, cell))
        return HR_INK_FAINT;
    if (field->kind != HR_KIND_EFFICIENCY || hr_field_is_nested(field))
        return HR_INK_PLAIN;
    return cell.number >= 0.895 ? HR_INK_GOOD : cell.number >= 0.695 ? HR_INK_FAIR : HR_INK_POOR;
}
