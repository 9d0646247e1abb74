/* Lines of text that know their width on a terminal. Private to the text renderer. */
#ifndef HR_POSTPROC_RENDER_TEXT_TERMINAL_H
#define HR_POSTPROC_RENDER_TEXT_TERMINAL_H

#include "postproc/document/document.h"
#include "postproc/util/cut.h"

#include <stdio.h>

struct hr_text_style {
    size_t width;
    bool colour;
    bool all; /* Every row and column, and names in full. */
};

/* Follows the terminal behind `out`, if any, and COLUMNS, NO_COLOR and CLICOLOR_FORCE. */
struct hr_text_style hr_text_style_for(FILE *out);

enum hr_ink { HR_INK_PLAIN, HR_INK_BOLD, HR_INK_FAINT, HR_INK_GOOD, HR_INK_FAIR, HR_INK_POOR };

struct hr_terminal {
    FILE *out;
    struct hr_text_style style;
    size_t lines;          /* Those that have been ended. */
    size_t column;         /* Where the next text starts. */
    size_t pending_spaces; /* Written only if text follows, so that no line ends in spaces. */
};

/* Every `text` here has been through hr_append_printable. */
void hr_write(struct hr_terminal *terminal, enum hr_ink ink, const char *text);
/* Cuts the middle out of text that is wider than `width`. */
void hr_write_cut(struct hr_terminal *terminal, enum hr_ink ink, const char *text, size_t width);
/* Breaks text between words, going on at `indent`, and ends the line. */
void hr_write_wrapped(struct hr_terminal *terminal, enum hr_ink ink, const char *text,
                      size_t indent);
void hr_write_bar(struct hr_terminal *terminal, enum hr_ink ink, double share, size_t width);
/* Pads with spaces, unless the line is already past that column. */
void hr_move_to(struct hr_terminal *terminal, size_t column);
void hr_end_line(struct hr_terminal *terminal);

/* Replaces `text` with a cell as people read it, ready to be written. */
void hr_cell_text(const struct hr_section *section, size_t row, size_t column, GString *text);
/* The colour that says whether a cell is good news. */
enum hr_ink hr_cell_ink(const struct hr_field *field, union hr_cell cell);

/* Wraps text that may hold any character. */
void hr_write_prose(struct hr_terminal *terminal, enum hr_ink ink, const char *prose,
                    size_t indent);
/* `explained` is the set of the reasons for nulls that have been written. */
void hr_write_section(struct hr_terminal *terminal, const struct hr_section *section,
                      GHashTable *explained);
/* Shrinks the sections that must stay, and then removes each other one that does not fit. */
void hr_fit_screen(GPtrArray *sections, size_t most_lines, struct hr_text_style style);

void hr_write_table(struct hr_terminal *terminal, const struct hr_section *table);
void hr_write_listing(struct hr_terminal *terminal, const struct hr_section *listing);

#endif
