/* One section of a document: a record, cards, a table or a listing, and its notes. */
#include "postproc/render/text/terminal.h"
#include "postproc/util/words.h"

#include <string.h>

enum { MARGIN = 2, GAP = 2, BAR_WIDTH = 20, NARROW_BAR_WIDTH = 10, CARD_INDENT = 5 };

void hr_write_prose(struct hr_terminal *terminal, enum hr_ink ink, const char *prose,
                    size_t indent) {
    g_autoptr(GString) text = g_string_new("");
    hr_append_printable(text, prose);
    hr_write_wrapped(terminal, ink, text->str, indent);
}

static bool is_shown(const struct hr_terminal *terminal, const struct hr_field *field) {
    return terminal->style.all || !(field->flags & HR_DETAIL);
}

static bool has_line(const struct hr_terminal *terminal, const struct hr_section *record,
                     size_t index) {
    const struct hr_column *column = hr_column_at(record, index);
    if (record->folded_level && hr_field_level(&column->field) >= record->folded_level)
        return false;
    return is_shown(terminal, &column->field) &&
           (column->null_because || !hr_cell_is_null(&column->field, hr_cell_at(record, 0, index)));
}

/* Whether the tree has another node at `level` after field `index`, before it leaves that level. */
static bool branch_goes_on(const struct hr_terminal *terminal, const struct hr_section *record,
                           size_t index, unsigned level) {
    while (++index < record->columns->len) {
        unsigned next = hr_field_level(&hr_column_at(record, index)->field);
        if (has_line(terminal, record, index) && next <= level)
            return next == level;
    }
    return false;
}

static void record_label(const struct hr_terminal *terminal, const struct hr_section *record,
                         size_t index, GString *label) {
    const struct hr_field *field = &hr_column_at(record, index)->field;
    g_string_truncate(label, 0);
    for (unsigned level = 1; level <= hr_field_level(field); level++) {
        bool goes_on = branch_goes_on(terminal, record, index, level);
        if (level < hr_field_level(field))
            g_string_append(label, goes_on ? "│  " : "   ");
        else
            g_string_append(label, goes_on ? "├─ " : "└─ ");
    }
    hr_append_printable(label, field->label);
}

static void record_value(const struct hr_section *record, size_t index, GString *value) {
    const struct hr_field *field = &hr_column_at(record, index)->field;
    hr_cell_text(record, 0, index, value);
    if (hr_cell_is_null(field, hr_cell_at(record, 0, index)))
        g_string_assign(value, "not measured");
    else if (field->flags & HR_ESTIMATE)
        g_string_prepend_c(value, '~');
}

/* Efficiencies and speedups mean little to a newcomer, so the first sentence of their help stands
 * beside them. One that starts with "Low: " names a cause, and is shown only for a low value. */
static void write_meaning(struct hr_terminal *terminal, const struct hr_field *field,
                          enum hr_ink ink) {
    if (!field->help || (field->kind != HR_KIND_EFFICIENCY && field->kind != HR_KIND_SPEEDUP))
        return;
    bool is_cause = g_str_has_prefix(field->help, "Low: ");
    if (is_cause && ink == HR_INK_GOOD)
        return;
    g_autofree char *gloss =
        is_cause ? g_strconcat("← ", field->help + strlen("Low: "), NULL) : g_strdup(field->help);
    char *end = strstr(gloss, ". ");
    if (end)
        *end = '\0';
    hr_move_to(terminal, terminal->column + GAP);
    if (terminal->column + hr_text_width(gloss) <= terminal->style.width)
        hr_write(terminal, HR_INK_FAINT, gloss);
}

static bool is_figure(const struct hr_section *record, size_t index) {
    const struct hr_field *field = &hr_column_at(record, index)->field;
    return field->kind >= HR_KIND_SHARE && !hr_field_is_nested(field) &&
           !hr_cell_is_null(field, hr_cell_at(record, 0, index));
}

static void write_record(struct hr_terminal *terminal, const struct hr_section *record) {
    g_autoptr(GString) text = g_string_new("");
    size_t value_start = 0, figure_width = 0;
    for (size_t i = 0; i < record->columns->len; i++) {
        if (!has_line(terminal, record, i))
            continue;
        record_label(terminal, record, i, text);
        value_start = MAX(value_start, MARGIN + hr_text_width(text->str) + GAP);
        record_value(record, i, text);
        if (is_figure(record, i))
            figure_width = MAX(figure_width, hr_text_width(text->str));
    }
    for (size_t i = 0; i < record->columns->len; i++) {
        if (!has_line(terminal, record, i))
            continue;
        const struct hr_field *field = &hr_column_at(record, i)->field;
        union hr_cell cell = hr_cell_at(record, 0, i);
        enum hr_ink ink = hr_cell_ink(field, cell);
        record_label(terminal, record, i, text);
        hr_move_to(terminal, MARGIN);
        hr_write(terminal, HR_INK_PLAIN, text->str);
        record_value(record, i, text);
        if (!is_figure(record, i)) {
            hr_write_wrapped(terminal, ink, text->str, value_start);
            continue;
        }
        hr_move_to(terminal, value_start + figure_width - hr_text_width(text->str));
        hr_write(terminal, ink, text->str);
        size_t bar = terminal->style.width >= 100 ? BAR_WIDTH : NARROW_BAR_WIDTH;
        if ((field->flags & HR_BAR) && terminal->column + 1 + bar <= terminal->style.width) {
            hr_move_to(terminal, terminal->column + 1);
            hr_write_bar(terminal, ink, cell.number, bar);
        }
        write_meaning(terminal, field, ink);
        hr_end_line(terminal);
    }
}

/* The first column and the numbers make a card's heading; each other text is a paragraph, and
 * details share the last. */
static void write_card(struct hr_terminal *terminal, const struct hr_section *cards, size_t row) {
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GString) heading = g_string_new("");
    g_autoptr(GString) details = g_string_new("");
    g_string_printf(text, "%2zu.", row + 1);
    hr_move_to(terminal, 1);
    hr_write(terminal, HR_INK_PLAIN, text->str);
    g_autoptr(GPtrArray) paragraphs = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < cards->columns->len; i++) {
        const struct hr_field *field = &hr_column_at(cards, i)->field;
        if (!is_shown(terminal, field) || hr_cell_is_null(field, hr_cell_at(cards, row, i)))
            continue;
        hr_cell_text(cards, row, i, text);
        if (i == 0)
            g_string_append(heading, text->str);
        else if (field->flags & HR_DETAIL)
            g_string_append_printf(details, "%s%s: %s%s.", details->len ? " " : "", field->label,
                                   field->flags & HR_ESTIMATE ? "~" : "", text->str);
        else if (field->kind != HR_KIND_TEXT)
            g_string_append_printf(heading, " (%s %s%s)", field->label,
                                   field->flags & HR_ESTIMATE ? "~" : "", text->str);
        else
            g_ptr_array_add(paragraphs, g_strdup(text->str));
    }
    hr_write_wrapped(terminal, HR_INK_BOLD, heading->str, CARD_INDENT);
    for (size_t i = cards->brief && row > cards->last_full_card; i < paragraphs->len; i++) {
        hr_move_to(terminal, CARD_INDENT);
        hr_write(terminal, HR_INK_PLAIN, i > 0 ? "→ " : "");
        hr_write_wrapped(terminal, HR_INK_PLAIN, paragraphs->pdata[i], terminal->column);
    }
    if (details->len > 0)
        hr_write_wrapped(terminal, HR_INK_FAINT, details->str, CARD_INDENT);
}

static void write_cards(struct hr_terminal *terminal, const struct hr_section *cards) {
    size_t count = hr_row_count(cards);
    size_t rows = cards->text_rows && !terminal->style.all ? MIN(count, cards->text_rows) : count;
    for (size_t row = 0; row < rows; row++)
        write_card(terminal, cards, row);
    if (rows < count) {
        g_autofree char *more = g_strdup_printf("… and %zu more", count - rows);
        hr_write_wrapped(terminal, HR_INK_FAINT, more, MARGIN);
    }
}

static bool shows_null(const struct hr_terminal *terminal, const struct hr_section *section,
                       size_t index) {
    const struct hr_field *field = &hr_column_at(section, index)->field;
    for (size_t row = 0; is_shown(terminal, field) && row < hr_row_count(section); row++)
        if (hr_cell_is_null(field, hr_cell_at(section, row, index)))
            return true;
    return false;
}

/* One line for each reason. The document keeps one copy of each string, so pointers compare. */
static void explain_nulls(struct hr_terminal *terminal, const struct hr_section *section,
                          GHashTable *explained) {
    for (size_t i = 0; i < section->columns->len; i++) {
        const char *reason = hr_column_at(section, i)->null_because;
        if (!reason || !shows_null(terminal, section, i) ||
            !g_hash_table_add(explained, (void *)reason))
            continue;
        g_autoptr(GString) line = g_string_new("Not measured");
        for (size_t j = i; section->shape != HR_RECORD && j < section->columns->len; j++)
            if (hr_column_at(section, j)->null_because == reason &&
                shows_null(terminal, section, j))
                g_string_append_printf(line, "%s%s", j == i ? " (" : ", ",
                                       hr_column_at(section, j)->field.label);
        g_string_append_printf(line, "%s: %s", section->shape != HR_RECORD ? ")" : "", reason);
        hr_write_prose(terminal, HR_INK_FAINT, line->str, MARGIN);
    }
}

void hr_write_section(struct hr_terminal *terminal, const struct hr_section *section,
                      GHashTable *explained) {
    size_t rows = hr_row_count(section);
    if (section->title)
        hr_write_prose(terminal, HR_INK_BOLD, section->title, 0);
    if (rows > 0 && section->shape == HR_RECORD)
        write_record(terminal, section);
    else if (rows > 0 && section->shape == HR_TABLE)
        hr_write_table(terminal, section);
    else if (rows > 0 && section->shape == HR_LISTING)
        hr_write_listing(terminal, section);
    else if (section->shape == HR_CARDS)
        write_cards(terminal, section);
    explain_nulls(terminal, section, explained);
    for (size_t i = 0; i < section->notes->len; i++)
        hr_write_prose(terminal, HR_INK_PLAIN, section->notes->pdata[i],
                       section->title ? MARGIN : 0);
}
