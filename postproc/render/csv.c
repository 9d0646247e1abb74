#include "postproc/render/csv.h"

#include "postproc/render/json/json.h"
#include "postproc/util/words.h"

#include <math.h>
#include <string.h>

static void write_text(const char *text, FILE *out) {
    g_autoptr(GString) cell = g_string_new("");
    hr_append_printable(cell, text);
    /* A spreadsheet would run such a cell as a formula. */
    char first = cell->str[strspn(cell->str, " ")];
    if (first && strchr("=+-@", first))
        g_string_prepend_c(cell, '\'');
    bool quoted = strpbrk(cell->str, "\",;");
    g_string_replace(cell, "\"", "\"\"", 0);
    fprintf(out, quoted ? "\"%s\"" : "%s", cell->str);
}

static void write_items(const struct hr_section *section, union hr_cell cell, FILE *out) {
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < cell.items.count; i++) {
        const struct hr_item *item = hr_item_at(section, cell, i);
        if (i > 0)
            g_string_append_c(text, ' ');
        if (item->name)
            g_string_append_printf(text, "%s=", item->name);
        if (item->text)
            g_string_append(text, item->text);
        else if (!isnan(item->value))
            g_string_append_printf(text, item->value == floor(item->value) ? "%.0f" : "%.12g",
                                   item->value);
    }
    write_text(text->str, out);
}

static void write_cell(const struct hr_section *section, size_t row, size_t column, FILE *out) {
    const struct hr_field *field = &hr_column_at(section, column)->field;
    union hr_cell cell = hr_cell_at(section, row, column);
    if (hr_cell_is_null(field, cell))
        return;
    if (hr_field_is_nested(field))
        write_items(section, cell, out);
    else if (field->kind == HR_KIND_TEXT)
        write_text(cell.text, out);
    else
        hr_json_cell(section, row, column, out);
}

/* Scripts take columns by their number. These tables of `report` have gained columns in the middle,
 * where people want them, so CSV starts with the released ones. */
static const struct {
    const char *table, *columns;
} released_columns[] = {
    {"findings", "title speedup evidence advice kind basis view function file line"},
    {"functions",
     "name module coverage wall_s calls time_per_call_s flops max_thread_s threads gflops ipc "
     "coverage_deviation time_deviation_s size_bytes cpu_s samples category parent file line "
     "symbol"},
    {"last_calls", "ranks count where function inside for_s site caller file line module"},
    {"late_functions", "function extra_s late_s others_s file line"},
    {"loops",
     "id function place coverage paths cycles_per_iteration iterations_per_entry gflops "
     "bottleneck level vector_bits vector_share array_access_efficiency no_scalar_integer "
     "fp_vectorised fully_vectorised only_fp_arithmetic needs busiest_unit instructions "
     "flops_per_iteration bytes_loaded bytes_stored calls strides.zero strides.unit "
     "strides.constant strides.unknown strides.indirect inclusive_coverage cumulated_coverage "
     "busiest_thread_s entries iterations flops depth module address file line last_line"},
    {"mpi",
     "function kind share time_s waiting_s transfer_s calls bytes_sent bytes_read mean_bytes "
     "max_rank_s max_rank sizes"},
    {"mpi_sites",
     "function site caller file line module kind share time_s waiting_s transfer_s calls "
     "bytes_sent bytes_read mean_bytes max_rank_s max_rank sizes"},
    {"regions",
     "region caller file line module share wall_s starts threads efficiency imbalance overhead "
     "locks mean_s useful_s mpi_s mpi_idle_s omp_imbalance_s omp_overhead_s lock_s idle_s"},
    {"wait_sites", "function site caller file line module waiting_s transfer_s waiting calls"},
};

/* The indexes of the columns. The caller frees them. */
static size_t *column_order(const struct hr_section *table) {
    const char *listed = "";
    for (size_t i = 0; i < G_N_ELEMENTS(released_columns); i++)
        if (g_str_equal(table->document->command, "report") &&
            g_str_equal(table->key, released_columns[i].table))
            listed = released_columns[i].columns;
    g_auto(GStrv) released = g_strsplit(listed, " ", -1);
    size_t *order = g_new(size_t, table->columns->len), count = 0;
    for (char **key = released; *key; key++)
        for (size_t column = 0; column < table->columns->len; column++)
            if (g_str_equal(*key, hr_column_at(table, column)->field.key))
                order[count++] = column;
    for (size_t column = 0; column < table->columns->len; column++)
        if (!g_strv_contains((const char **)released, hr_column_at(table, column)->field.key))
            order[count++] = column;
    return order;
}

static void write_table(const struct hr_section *table, FILE *out) {
    size_t columns = table->columns->len;
    g_autofree size_t *order = column_order(table);
    for (size_t i = 0; i < columns; i++) {
        write_text(hr_column_at(table, order[i])->field.key, out);
        fputc(i + 1 < columns ? ',' : '\n', out);
    }
    for (size_t row = 0; row < hr_row_count(table); row++)
        for (size_t i = 0; i < columns; i++) {
            write_cell(table, row, order[i], out);
            fputc(i + 1 < columns ? ',' : '\n', out);
        }
}

static void write_records(const struct hr_document *document, FILE *out) {
    fputs("section,key,value\n", out);
    for (size_t i = 0; i < document->sections->len; i++) {
        const struct hr_section *record = document->sections->pdata[i];
        if (record->shape != HR_RECORD || record->text_only)
            continue;
        for (size_t column = 0; column < record->columns->len; column++) {
            write_text(record->key, out);
            fputc(',', out);
            write_text(hr_column_at(record, column)->field.key, out);
            fputc(',', out);
            write_cell(record, 0, column, out);
            fputc('\n', out);
        }
    }
}

void hr_render_csv(const struct hr_document *document, FILE *out) {
    const struct hr_section *section =
        document->csv_table ? hr_find_section(document, document->csv_table) : NULL;
    bool is_found = section && !section->text_only;
    for (size_t i = 0; !is_found && i < document->sections->len; i++) {
        section = document->sections->pdata[i];
        is_found = !section->text_only;
    }
    if (section && section->shape != HR_RECORD)
        write_table(section, out);
    else
        write_records(document, out);
}
