#include "postproc/render/json/thin.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

enum { OUTLIERS = 10, NUMBER_BYTES = 21, ESCAPE_BYTES = 6 };

struct choice {
    const struct hr_section *table;
    bool *kept;
    size_t budget;    /* Bytes left. */
    int depth_column; /* Of a tree, or -1. */
    int unit_column;  /* Neighbouring rows with the same text here stay together; or -1. */
};

/* The rows at the two ends of one column, from the ends inwards. */
struct extremes {
    size_t count, highest[OUTLIERS], lowest[OUTLIERS];
};

static size_t text_bytes(const char *text) {
    size_t bytes = sizeof "null, ";
    for (; text && *text; text++)
        bytes += (unsigned char)*text < ' ' || strchr("<\"\\", *text) ? ESCAPE_BYTES : 1;
    return bytes;
}

static size_t row_bytes(const struct hr_section *table, size_t row) {
    size_t bytes = sizeof "[],";
    for (size_t column = 0; column < table->columns->len; column++) {
        const struct hr_field *field = &hr_column_at(table, column)->field;
        union hr_cell cell = hr_cell_at(table, row, column);
        bool is_text = field->kind == HR_KIND_TEXT && !hr_field_is_nested(field);
        bytes += is_text ? text_bytes(cell.text) : NUMBER_BYTES;
        for (size_t i = 0; hr_field_is_nested(field) && i < cell.items.count; i++) {
            const struct hr_item *item = hr_item_at(table, cell, i);
            bytes += text_bytes(item->name) + (item->text ? text_bytes(item->text) : NUMBER_BYTES);
        }
    }
    return bytes;
}

size_t hr_table_bytes(const struct hr_section *table, size_t limit) {
    if (table->shape == HR_RECORD || table->abridging.never)
        return 0;
    size_t bytes = 0;
    for (size_t row = 0; row < hr_row_count(table) && bytes <= limit; row++)
        bytes += row_bytes(table, row);
    return bytes;
}

static bool same_unit(const struct choice *choice, size_t row, size_t other) {
    return choice->unit_column >= 0 &&
           hr_cell_at(choice->table, row, choice->unit_column).text ==
               hr_cell_at(choice->table, other, choice->unit_column).text;
}

static int64_t depth_of(const struct choice *choice, size_t row) {
    return choice->depth_column < 0 ? 0
                                    : hr_cell_at(choice->table, row, choice->depth_column).integer;
}

/* A row and those without which it would mislead. */
static GArray *with_context(const struct choice *choice, size_t row) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    size_t first = row;
    while (first > 0 && same_unit(choice, row, first - 1))
        first--;
    for (size_t i = first;
         i < hr_row_count(choice->table) && (i == row || same_unit(choice, row, i)); i++)
        g_array_append_val(rows, i);
    int64_t depth = depth_of(choice, row);
    for (size_t i = row; depth > 0 && i-- > 0;)
        if (depth_of(choice, i) < depth) {
            if (choice->kept[i])
                break;
            depth = depth_of(choice, i);
            g_array_append_val(rows, i);
        }
    return rows;
}

/* False if there is no room for it. */
static bool keep(struct choice *choice, size_t row) {
    if (choice->kept[row])
        return true;
    g_autoptr(GArray) rows = with_context(choice, row);
    size_t bytes = 0;
    for (size_t i = 0; i < rows->len; i++)
        bytes += row_bytes(choice->table, g_array_index(rows, size_t, i));
    if (bytes > choice->budget)
        return false;
    choice->budget -= bytes;
    for (size_t i = 0; i < rows->len; i++)
        choice->kept[g_array_index(rows, size_t, i)] = true;
    return true;
}

/* Finds a column's extremes, and adds its figures to the summary. Nulls take no part. */
static struct extremes survey(const struct hr_section *table, size_t column, json_t *summary) {
    const struct hr_field *field = &hr_column_at(table, column)->field;
    g_autofree double *values = g_new(double, hr_row_count(table));
    g_autofree size_t *rows = g_new(size_t, hr_row_count(table));
    size_t known = 0;
    for (size_t row = 0; hr_field_is_quantity(field) && row < hr_row_count(table); row++) {
        values[known] = hr_cell_number(field, hr_cell_at(table, row, column));
        rows[known] = row;
        known += !isnan(values[known]);
    }
    struct extremes ends = {.count = MIN(known, OUTLIERS)};
    if (known == 0)
        return ends;
    gsl_sort_largest_index(ends.highest, ends.count, values, 1, known);
    gsl_sort_smallest_index(ends.lowest, ends.count, values, 1, known);
    double max = values[ends.highest[0]], min = values[ends.lowest[0]];
    double mean = gsl_stats_mean(values, 1, known), median = gsl_stats_median(values, 1, known);
    json_object_set_new(
        summary, field->key,
        json_pack("{sfsfsfsf}", "min", min, "median", median, "mean", mean, "max", max));
    for (size_t i = 0; i < ends.count; i++) {
        ends.highest[i] = rows[ends.highest[i]];
        ends.lowest[i] = rows[ends.lowest[i]];
    }
    return ends;
}

static json_t *keep_outliers(struct choice *choice) {
    size_t columns = choice->table->columns->len;
    json_t *summary = json_object();
    g_autofree struct extremes *ends = g_new(struct extremes, columns);
    for (size_t column = 0; column < columns; column++)
        ends[column] = survey(choice->table, column, summary);
    /* Every column gets its very ends in before any gets its runners-up. */
    for (size_t place = 0; place < OUTLIERS; place++)
        for (size_t column = 0; column < columns; column++)
            if (place < ends[column].count) {
                keep(choice, ends[column].highest[place]);
                keep(choice, ends[column].lowest[place]);
            }
    return summary;
}

struct hr_thinned hr_thin(const struct hr_section *table, size_t budget) {
    size_t rows = hr_row_count(table);
    struct hr_thinned thinned = {.kept = g_new0(bool, rows + 1)};
    if (hr_table_bytes(table, budget) <= budget) {
        memset(thinned.kept, true, rows);
        return thinned;
    }
    struct choice choice = {table, thinned.kept, budget, .depth_column = -1, .unit_column = -1};
    for (size_t column = 0; column < table->columns->len; column++)
        if (hr_column_at(table, column)->field.kind == HR_KIND_DEPTH)
            choice.depth_column = (int)column;
    if (table->abridging.group)
        choice.unit_column = hr_find_column(table, table->abridging.group);
    thinned.summary = keep_outliers(&choice);
    for (size_t row = 0; row < rows && keep(&choice, row);)
        row++;
    return thinned;
}
