/* What a command has to say, computed once and then rendered in any format.
 *
 *     struct hr_section *table = hr_add_table(document, "mpi", "MPI calls", "Help", count);
 *     HR_ADD_COLUMN(table, "function", calls[row].name, "Function", HR_KIND_TEXT, "C name", 0);
 *     HR_ADD_COLUMN(table, "time_s", calls[row].time_s, "Time", HR_KIND_SECONDS, "Inside it", 0);
 *
 * The document owns its sections and copies every string that it is given. */
#ifndef HR_POSTPROC_DOCUMENT_DOCUMENT_H
#define HR_POSTPROC_DOCUMENT_DOCUMENT_H

#include "postproc/util/packed.h"
#include "postproc/util/words.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum hr_field_flag {
    HR_ESTIMATE = 1 << 0, /* Marked as an estimate. */
    HR_BAR = 1 << 1,      /* A fraction of 1 that is also drawn as a bar. */
    HR_SIGNED = 1 << 2,   /* A difference: shown with + or -. */
    HR_OPTIONAL = 1 << 3, /* Text drops such columns, from the right, to fit the width. */
    HR_DETAIL = 1 << 4,   /* Text leaves it out unless --all is given. */
    HR_MAP = 1 << 5,      /* A cell is named values of the field's kind: a JSON object. */
    HR_LIST = 1 << 6,     /* A cell is values of the field's kind: a JSON array. */
    HR_FINE = 1 << 7,     /* An efficiency beside a limit: shown as by hr_show_fine. */
    HR_LEVEL_1 = 1 << 8,  /* In a record, HR_LEVEL(n) makes the field a node of a tree. */
};
#define HR_LEVEL(level) ((level)*HR_LEVEL_1)

/* A column of a table or a line of a record. Neighbouring keys "a.b" and "a.c" become one nested
 * object in JSON. */
struct hr_field {
    const char *key, *label;
    enum hr_kind kind;
    const char *help;
    unsigned flags;
};

/* The key of a column of flags. Pages, and text without --all, leave out rows where it is false. */
#define HR_APPLIES "applies"

/* Null is NaN, HR_NULL_INTEGER or NULL. */
#define HR_NULL_INTEGER INT64_MIN
/* The values of one cell of an HR_MAP or HR_LIST column, in the document's `items`. */
struct hr_items {
    uint32_t first, count;
};
union hr_cell {
    double number;
    int64_t integer;
    const char *text; /* Valid UTF-8, but it may hold any character. */
    struct hr_items items;
};

struct hr_item {
    const char *name; /* NULL in a list. */
    double value;
    const char *text; /* Its value in a column of text, and else NULL. */
};

struct hr_column {
    struct hr_field field;
    const char *null_because; /* Why its null cells are null; NULL if they just do not apply. */
    hr_packed *cells;         /* A union hr_cell for each row. */
};

enum hr_shape {
    HR_RECORD, /* One row: a JSON object, and a line for each field in text. No row: null. */
    HR_TABLE,  /* A JSON array of objects. */
    HR_CARDS,  /* A table of prose: text numbers the rows and gives each a paragraph. */
    /* A table of lines of source, with the columns `line`, `text` and, in the first row of each
     * excerpt, `heading` and perhaps `caveat`. Text puts its shares in the margin. */
    HR_LISTING,
};

/* How a page stands in for a table that is too large for it. By default it keeps the extreme and
 * the first rows. The strings are keys of columns, or NULL, and are not copied. */
struct hr_abridging {
    bool never;        /* The table is small whatever the run, and of no use in part. */
    const char *group; /* Neighbouring rows with the same text here are kept or dropped together. */
    bool in_json;      /* JSON abridges it too, if it is huge and was not asked for alone. */
    bool as_bands;     /* It also gets the means of bands of neighbouring rows, */
    const char *counted; /* without the rows where this flag is false. */
    struct {
        const char *from, *to, *count, *amount;
    } matrix; /* It also gets sums over the squares of a coarser matrix. */
};

struct hr_section {
    const char *key, *title, *help;
    const char *view;      /* The document's `view` when it was added, or NULL. */
    const char *null_text; /* What text shows for null, if not a dash. Not copied. */
    const char *missing;   /* Why a table could not be filled, or NULL. Not copied. */
    enum hr_shape shape;
    size_t text_rows; /* Text shows only this many rows unless --all is given; 0 for all. */
    bool data_only;   /* Text leaves it out, unless --table names it. */
    bool text_only;   /* Says again what another section holds, so JSON and CSV leave it out. */
    bool brief;       /* Text drops the "more rows" line, and evidence after `last_full_card`. */
    size_t last_full_card;
    /* Within `text_lines`, text has the most relevant optional sections, and none at 0. */
    bool is_optional;
    double relevance;
    unsigned folded_level; /* Text shows a tree only above this level; 0 for all of it. */
    struct hr_abridging abridging;
    size_t row_count;
    GArray *columns;  /* struct hr_column */
    GPtrArray *notes; /* Sentences that follow it; all that text shows of an empty section. */
    struct hr_document *document;
};

typedef struct hr_document {
    const char *command; /* "report", "scaling", "compare" or "tune" */
    const char *title;
    const char *view;      /* Given to the sections that are added next. Not copied. */
    const char *csv_table; /* Key of the section that CSV writes, if not the first. Not copied. */
    bool show_all;         /* Text shows every row and column, and names in full. */
    size_t text_lines;     /* The most that text may take without `show_all`; 0 for any. */
    GPtrArray *sections;
    hr_packed *items; /* struct hr_item */
    GStringChunk *strings;
    const char *last_string; /* The next one is often the same. */
} hr_document;

struct hr_document *hr_document_new(const char *command, const char *title);
void hr_document_free(struct hr_document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_document, hr_document_free)

struct hr_section *hr_add_record(struct hr_document *document, const char *key, const char *title,
                                 const char *help);
struct hr_section *hr_add_table(struct hr_document *document, const char *key, const char *title,
                                const char *help, size_t row_count);

/* Adds a column, and evaluates `value` for each `row` from 0 on. The value is text, an integer, a
 * double or struct hr_items, and numbers convert to the column's kind. NULL, NaN, infinities and
 * HR_NULL_INTEGER are null. */
#define HR_ADD_COLUMN(section, key, value, label, kind, help, flags)                               \
    HR_ADD_FIELD(section, ((struct hr_field){key, label, kind, help, flags}), value)

/* The same for a struct hr_field that several tables share. */
#define HR_ADD_FIELD(section, field, value)                                                        \
    do {                                                                                           \
        hr_add_empty_column(section, field);                                                       \
        for (size_t row = 0; row < (section)->row_count; row++)                                    \
            HR_SETTER(value)(section, value);                                                      \
    } while (0)

/* For the profile's own spellings of unknown. */
static inline int64_t hr_known(int64_t integer) { return integer < 0 ? HR_NULL_INTEGER : integer; }
static inline int64_t hr_positive(int64_t integer) {
    return integer > 0 ? integer : HR_NULL_INTEGER;
}
static inline const char *hr_known_text(const char *text) { return text && *text ? text : NULL; }

/* Values that last as long as the document. hr_adopt_text frees its argument, which may be NULL. */
const char *hr_printed(struct hr_document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *hr_adopt_text(struct hr_document *document, char *text);
struct hr_items hr_list_of(struct hr_document *document, const double *values, size_t count);
/* `items` starts as zeros, and must be finished before any others are begun. */
void hr_add_item(struct hr_document *document, struct hr_items *items, const char *name,
                 double value);
void hr_add_text_item(struct hr_document *document, struct hr_items *items, const char *name,
                      const char *text);

/* A field with "`object`." before its key. */
struct hr_field hr_field_within(struct hr_document *document, const char *object,
                                struct hr_field field);
static inline struct hr_field hr_with_flags(struct hr_field field, unsigned flags) {
    field.flags |= flags;
    return field;
}

void hr_add_note(struct hr_section *section, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Says why a column's nulls are null. A NULL key means every column that has no reason yet. */
void hr_explain_null(struct hr_section *section, const char *key, const char *reason);
/* Adds flags to a column, such as HR_DETAIL where it has nothing to say about this run. */
void hr_flag_column(struct hr_section *section, const char *key, unsigned flags);
/* A stable sort, with nulls last. */
void hr_sort_rows(struct hr_section *section, const char *key, bool descending);

/* The parts of HR_ADD_FIELD. The setters append to the last column. None takes a float, which is
 * what `known ? integer : NAN` would round the integer to. */
void hr_add_empty_column(struct hr_section *section, struct hr_field field);
void hr_set_text(struct hr_section *section, const char *text);
void hr_set_number(struct hr_section *section, double number);
void hr_set_integer(struct hr_section *section, int64_t integer);
void hr_set_size(struct hr_section *section, size_t size);
void hr_set_items(struct hr_section *section, struct hr_items items);
/* From a column of the same kind that is not nested, in any document. */
void hr_set_copy(struct hr_section *section, union hr_cell cell);
/* clang-format off */
#define HR_SETTER(value) _Generic((value), \
    char *: hr_set_text, const char *: hr_set_text, double: hr_set_number, \
    bool: hr_set_integer, int32_t: hr_set_integer, uint32_t: hr_set_integer, \
    int64_t: hr_set_integer, size_t: hr_set_size, \
    struct hr_items: hr_set_items, union hr_cell: hr_set_copy)
/* clang-format on */

/* For renderers. */
struct hr_section *hr_find_section(const struct hr_document *document, const char *key);
int hr_find_column(const struct hr_section *section, const char *key); /* -1 if there is none. */
union hr_cell hr_null_cell(const struct hr_field *field);
bool hr_cell_is_null(const struct hr_field *field, union hr_cell cell);
/* The value of a cell that holds one integer or double; NaN if it is null. */
double hr_cell_number(const struct hr_field *field, union hr_cell cell);

static inline bool hr_kind_is_integer(enum hr_kind kind) {
    return kind >= HR_KIND_FLAG && kind <= HR_KIND_DEPTH;
}
static inline bool hr_field_is_nested(const struct hr_field *field) {
    return field->flags & (HR_MAP | HR_LIST);
}
static inline unsigned hr_field_level(const struct hr_field *field) {
    return field->flags / HR_LEVEL_1;
}
static inline size_t hr_row_count(const struct hr_section *section) {
    return section->columns->len > 0 ? section->row_count : 0;
}
static inline struct hr_column *hr_column_at(const struct hr_section *section, size_t column) {
    return &g_array_index(section->columns, struct hr_column, column);
}
static inline union hr_cell hr_cell_in(const struct hr_column *column, size_t row) {
    return *(const union hr_cell *)hr_packed_at(column->cells, row);
}
static inline union hr_cell hr_cell_at(const struct hr_section *section, size_t row,
                                       size_t column) {
    return hr_cell_in(hr_column_at(section, column), row);
}
/* The column must exist. */
static inline union hr_cell hr_cell_named(const struct hr_section *section, size_t row,
                                          const char *key) {
    return hr_cell_at(section, row, (size_t)hr_find_column(section, key));
}
/* It lasts until the next call. */
static inline const struct hr_item *hr_item_at(const struct hr_section *section, union hr_cell cell,
                                               size_t item) {
    return hr_packed_at(section->document->items, cell.items.first + item);
}

#endif
