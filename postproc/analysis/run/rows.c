#include "postproc/analysis/run/rows.h"

void hr_edit_rows(struct hr_run_model *run, enum hr_table_id table,
                  void (*edit)(const struct hr_run_model *run, void *row, const void *context),
                  const void *context) {
    size_t row_size = hr_schema[table].row_size;
    hr_packed *edited = hr_packed_new(row_size);
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        size_t count = 0;
        g_autofree char *rows = hr_packed_rows(run->streamed[table], rank, &count);
        for (size_t i = 0; i < count; i++)
            edit(run, rows + i * row_size, context);
        hr_packed_add(edited, rank, rows, count);
    }
    hr_replace_rows(run, table, edited);
}

void hr_edit_threads(struct hr_run_model *run,
                     void (*edit)(const struct hr_run_thread *thread, struct hr_thread *row,
                                  const void *context),
                     const void *context) {
    hr_packed *edited = hr_packed_new(sizeof(struct hr_thread));
    for (size_t i = 0; i < run->thread_count; i++) {
        struct hr_thread row = hr_row_of(&run->threads[i]);
        edit(&run->threads[i], &row, context);
        hr_packed_append(edited, &row);
    }
    hr_packed_unref(run->thread_rows);
    run->thread_rows = edited;
}

void hr_replace_rows(struct hr_run_model *run, enum hr_table_id table, hr_packed *rows) {
    hr_packed_unref(run->streamed[table]);
    run->streamed[table] = rows;
    run->profile.tables[table].count = hr_packed_count(rows);
}
