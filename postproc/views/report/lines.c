/* Hot source lines, and the lines that call libraries. */
#include "postproc/analysis/code/lines.h"
#include "postproc/analysis/code/functions.h"
#include "postproc/util/paths.h"
#include "postproc/views/report/views.h"

static const struct hr_field callee_fields[] = {
    {"callee", "Library function", HR_KIND_TEXT, "Where the time was spent", 0},
    {"callee_module", "Library", HR_KIND_TEXT, "The library that holds it", HR_OPTIONAL},
    {0}};

static const struct hr_field line_fields[] = {
    {"source", "Source", HR_KIND_TEXT, "File name and line", 0},
    {"function", "Function", HR_KIND_TEXT, "The function that holds the line, or inlined it", 0},
    {"coverage", "Coverage", HR_KIND_SHARE, "Share of all sampled CPU time", 0},
    {"wall_s", "Time", HR_KIND_SECONDS, "Coverage × profiled time", 0},
    {"samples", "Samples", HR_KIND_COUNT, "Samples of all threads", HR_DETAIL},
    {"module", "Module", HR_KIND_TEXT, "The executable or library that holds the line", HR_DETAIL},
    {"file", "File", HR_KIND_TEXT, "Its full path when it was compiled", HR_DETAIL},
    {"line", "Line", HR_KIND_ID, "Line in that file", HR_DETAIL},
    {0}};

static void put_lines(struct hr_section *table, const GArray *lines,
                      const struct hr_functions *functions) {
    table->text_rows = 20;
    hr_add_fields(table, NULL, line_fields);
    for (unsigned i = 0; i < lines->len; i++) {
        const struct hr_line_time *line = &g_array_index(lines, struct hr_line_time, i);
        if (line->callee) {
            hr_put_text(table, line->callee->name);
            hr_put_text(table, line->callee->library->name);
        }
        if (line->line > 0)
            hr_put_format(table, "%s:%d", hr_file_name(line->file), line->line);
        else
            hr_put_null(table);
        hr_put_text(table, line->routine ? line->routine->name : NULL);
        hr_put_number(table, line->cpu_s / functions->cpu_s);
        hr_put_number(table, line->cpu_s / functions->cpu_s * functions->profiled_s);
        hr_put_integer(table, line->samples);
        hr_put_text(table, line->routine ? line->routine->library->name : NULL);
        hr_put_known_text(table, line->file);
        hr_put_known_integer(table, line->line > 0 ? line->line : -1);
    }
}

void hr_view_lines(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_functions *functions = hr_functions_of(run);
    g_autoptr(GArray) lines = hr_hot_lines(functions);
    struct hr_section *table = hr_add_table(document, "lines", "Hot source lines",
                                            "Sampled CPU time in user code, without callees", NULL);
    put_lines(table, lines, functions);
    if (functions->missing)
        hr_add_note(table, "No source lines: %s", functions->missing);
    else if (lines->len == 0)
        hr_add_note(table, "No sample has a source line: compile with -g, or install the "
                           "program's debug files.");

    g_autoptr(GArray) callers = hr_library_callers(functions->catalogue);
    table = hr_add_table(document, "library_callers", "Who calls the libraries",
                         "Useful time outside user code, by its nearest caller in user code",
                         callee_fields);
    put_lines(table, callers, functions);
    hr_explain_null(table, "function", "the sampler could not unwind from there to user code.");
    hr_explain_null(table, "source", "the caller is unknown, or was compiled without -g.");
}
