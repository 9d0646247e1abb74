#include "postproc/render/exports/lcov.h"

#include <inttypes.h>
#include <string.h>

bool hr_can_render_lcov(const struct hr_document *document, struct hr_error *error) {
    const struct hr_section *lines = hr_find_section(document, "line_counts");
    if (!lines || !hr_find_section(document, "function_counts"))
        return hr_fail(error, "only the counts view of `headroom report` can be written as LCOV");
    return hr_row_count(lines) > 0 ||
           hr_fail(error, "there are no counts for source lines: they need `headroom count` on a "
                          "program built with -g");
}

/* The format has no way to quote what would end a field. */
static void put_field(const char *text, const char *endings, FILE *out) {
    for (; *text; text++)
        fputc(strchr(endings, *text) ? '_' : *text, out);
    fputc('\n', out);
}

/* Each file's rows in the table, as a list of GSIZE_TO_POINTER. */
static GHashTable *rows_by_file(const struct hr_section *functions) {
    GHashTable *files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t row = 0; row < hr_row_count(functions); row++) {
        const char *file = hr_cell_named(functions, row, "file").text;
        if (!file || hr_cell_named(functions, row, "line").integer <= 0)
            continue;
        if (!g_hash_table_contains(files, file))
            g_hash_table_insert(files, (gpointer)file, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(files, file), GSIZE_TO_POINTER(row));
    }
    return files;
}

/* `key` names the number that comes before the function's name. */
static void put_function(const char *record, const struct hr_section *functions, size_t row,
                         const char *key, FILE *out) {
    const char *symbol = hr_cell_named(functions, row, "symbol").text;
    fprintf(out, "%s:%" PRId64 ",", record, hr_cell_named(functions, row, key).integer);
    put_field(symbol ? symbol : hr_cell_named(functions, row, "name").text, "\n\r,", out);
}

static void put_functions(const struct hr_section *functions, const GPtrArray *rows, FILE *out) {
    guint count = rows ? rows->len : 0, hit = 0;
    for (guint i = 0; i < count; i++)
        put_function("FN", functions, GPOINTER_TO_SIZE(rows->pdata[i]), "line", out);
    for (guint i = 0; i < count; i++) {
        put_function("FNDA", functions, GPOINTER_TO_SIZE(rows->pdata[i]), "calls", out);
        hit += hr_cell_named(functions, GPOINTER_TO_SIZE(rows->pdata[i]), "calls").integer > 0;
    }
    fprintf(out, "FNF:%u\nFNH:%u\n", count, hit);
}

void hr_render_lcov(const struct hr_document *document, FILE *out) {
    const struct hr_section *lines = hr_find_section(document, "line_counts");
    const struct hr_section *functions = hr_find_section(document, "function_counts");
    g_autoptr(GHashTable) files = rows_by_file(functions);
    for (size_t first = 0, end = 0; first < hr_row_count(lines); first = end) {
        const char *file = hr_cell_named(lines, first, "file").text;
        fputs("TN:\nSF:", out);
        put_field(file, "\n\r", out);
        put_functions(functions, g_hash_table_lookup(files, file), out);
        size_t hit = 0;
        for (;
             end < hr_row_count(lines) && strcmp(hr_cell_named(lines, end, "file").text, file) == 0;
             end++) {
            int64_t hits = hr_cell_named(lines, end, "hits").integer;
            fprintf(out, "DA:%" PRId64 ",%" PRId64 "\n", hr_cell_named(lines, end, "line").integer,
                    hits);
            hit += hits > 0;
        }
        fprintf(out, "LF:%zu\nLH:%zu\nend_of_record\n", end - first, hit);
    }
}
