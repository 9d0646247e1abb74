#include "postproc/analysis/run/rows.h"

void hr_edit_rows(struct hr_run_model *run, enum hr_table_id table,
                  void (*edit)(const struct hr_run_model *run, void *row, const void *context),
                  const void *context) {
    size_t row_size = hr_schema[table].row_size;
    hr_rank_table *edited = hr_rank_table_new(row_size);
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        size_t count = 0;
        g_autofree char *rows = hr_rank_table_rows(run->streamed[table], rank, &count);
        for (size_t i = 0; i < count; i++)
            edit(run, rows + i * row_size, context);
        hr_rank_table_add(edited, rank, rows, count);
    }
    hr_replace_rows(run, table, edited);
}

void hr_replace_rows(struct hr_run_model *run, enum hr_table_id table, hr_rank_table *rows) {
    hr_rank_table_unref(run->streamed[table]);
    run->streamed[table] = rows;
    run->profile.tables[table].count = hr_rank_table_count(rows);
}
