#include "postproc/render/html/bands.h"
#include "postproc/render/json/thin.h"

#include <math.h>

enum { MOST_BANDS = 64 };

struct band {
    const struct hr_section *table;
    size_t first, end;
};

static double number_at(const struct hr_section *table, size_t row, size_t column) {
    return hr_cell_number(&hr_column_at(table, column)->field, hr_cell_at(table, row, column));
}

static json_t *known(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *mean_of_numbers(struct band band, size_t column) {
    const char *flag = band.table->abridging.counted;
    int counted = flag ? hr_find_column(band.table, flag) : -1;
    double sum = 0, count = 0;
    for (size_t row = band.first; row < band.end; row++) {
        double value = number_at(band.table, row, column);
        if (!isnan(value) && (counted < 0 || number_at(band.table, row, counted) != 0)) {
            sum += value;
            count++;
        }
    }
    return known(sum / count);
}

static json_t *sum_up(struct band band) {
    json_t *row = json_pack("{sI}", "rows", (json_int_t)(band.end - band.first));
    for (size_t column = 0; column < band.table->columns->len; column++) {
        const struct hr_field *field = &hr_column_at(band.table, column)->field;
        if (hr_field_is_quantity(field))
            json_object_set_new(row, field->key, mean_of_numbers(band, column));
        else if (field->kind == HR_KIND_ID)
            json_object_set_new(row, field->key,
                                json_pack("[oo]", known(number_at(band.table, band.first, column)),
                                          known(number_at(band.table, band.end - 1, column))));
    }
    return row;
}

static json_t *bands_of_rows(const struct hr_section *table) {
    size_t rows = hr_row_count(table), step = (rows + MOST_BANDS - 1) / MOST_BANDS;
    if (step <= 1)
        return NULL;
    json_t *bands = json_array();
    for (size_t first = 0; first < rows; first += step)
        json_array_append_new(bands, sum_up((struct band){table, first, MIN(first + step, rows)}));
    return bands;
}

static json_t *squares_of_matrix(const struct hr_section *table) {
    const struct hr_abridging *keys = &table->abridging;
    size_t source = hr_find_column(table, keys->matrix.from);
    size_t target = hr_find_column(table, keys->matrix.to);
    size_t count = hr_find_column(table, keys->matrix.count);
    size_t amount = hr_find_column(table, keys->matrix.amount);
    double ranks = 1;
    for (size_t row = 0; row < hr_row_count(table); row++)
        ranks = fmax(ranks, 1 + fmax(number_at(table, row, source), number_at(table, row, target)));
    double step = ceil(ranks / MOST_BANDS);

    struct {
        double count, amount;
    } sums[MOST_BANDS][MOST_BANDS] = {0};
    for (size_t row = 0; row < hr_row_count(table); row++) {
        double from = number_at(table, row, source) / step;
        double to = number_at(table, row, target) / step;
        if (from >= 0 && to >= 0) {
            sums[(int)from][(int)to].count += number_at(table, row, count);
            sums[(int)from][(int)to].amount += number_at(table, row, amount);
        }
    }
    json_t *cells = json_array();
    for (int from = 0; from < MOST_BANDS; from++)
        for (int to = 0; to < MOST_BANDS; to++)
            if (sums[from][to].count > 0)
                json_array_append_new(cells,
                                      json_pack("[iioo]", from, to, known(sums[from][to].count),
                                                known(sums[from][to].amount)));
    return json_pack("{sfsfso}", "ranks", ranks, "step", step, "cells", cells);
}

json_t *hr_bands(const struct hr_section *table) {
    if (table->abridging.matrix.from)
        return squares_of_matrix(table);
    return table->abridging.as_bands ? bands_of_rows(table) : NULL;
}
