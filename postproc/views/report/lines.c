/* Hot source lines, and the lines that call libraries. */
#include "postproc/analysis/code/lines.h"
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/code/scripts.h"
#include "postproc/analysis/code/short_files.h"
#include "postproc/views/function_id.h"
#include "postproc/views/report/views.h"

static const char *source_of(const struct hr_run_model *run, struct hr_document *document,
                             const struct hr_line_time *line) {
    return line->line > 0
               ? hr_printed(document, "%s:%d", hr_short_file(run, line->file), line->line)
               : NULL;
}

static void add_line_columns(struct hr_section *table, const struct hr_line_time *lines,
                             const struct hr_run_model *run) {
    const struct hr_functions *functions = hr_functions_of(run);
    table->text_rows = 20;
    HR_ADD_COLUMN(table, "source", source_of(run, table->document, &lines[row]), "Source",
                  HR_KIND_TEXT, "File name and line", 0);
    HR_ADD_COLUMN(table, "function", lines[row].routine ? lines[row].routine->name : NULL,
                  "Function", HR_KIND_TEXT, "The function that holds the line", 0);
    HR_ADD_COLUMN(table, "coverage", lines[row].cpu_s / functions->cpu_s, "Coverage", HR_KIND_SHARE,
                  "Share of all sampled CPU time", 0);
    HR_ADD_COLUMN(table, "wall_s", lines[row].cpu_s / functions->cpu_s * functions->profiled_s,
                  "Time", HR_KIND_SECONDS, "Coverage × profiled time", 0);
    HR_ADD_COLUMN(table, "samples", lines[row].samples, "Samples", HR_KIND_COUNT,
                  "Samples of all threads", HR_DETAIL);
    HR_ADD_COLUMN(table, "module", lines[row].routine ? lines[row].routine->library->name : NULL,
                  "Module", HR_KIND_TEXT, "The executable or library that holds the line",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "file", hr_known_text(lines[row].file), "File", HR_KIND_TEXT,
                  "Its full path when it was compiled", HR_DETAIL);
    HR_ADD_COLUMN(table, "line", hr_positive(lines[row].line), "Line", HR_KIND_ID,
                  "Line in that file", HR_DETAIL);
    HR_ADD_FIELD(table, hr_function_id_field,
                 hr_function_id(functions->catalogue, lines[row].routine));
}

static void add_hot_lines(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_functions *functions = hr_functions_of(run);
    g_autoptr(GArray) list = hr_hot_lines(functions);
    struct hr_section *table =
        hr_add_table(document, "lines", "Hot source lines",
                     "Sampled CPU time in user code, without callees", list->len);
    add_line_columns(table, (void *)list->data, run);
    if (functions->missing)
        hr_add_note(table, "No source lines: %s", functions->missing);
    else if (list->len == 0 && hr_why_nothing_to_rebuild(run))
        hr_add_note(table, "No sample has a source line. %s", hr_why_nothing_to_rebuild(run));
    else if (list->len == 0)
        hr_add_note(table, "No sample has a source line: compile with -g, or install the "
                           "program's debug files.");
}

static void add_library_callers(const struct hr_run_model *run, struct hr_document *document) {
    g_autoptr(GArray) list = hr_library_callers(run);
    const struct hr_line_time *lines = (void *)list->data;
    struct hr_section *table = hr_add_table(
        document, "library_callers", "Who calls the libraries",
        "Useful time outside user code, by its nearest caller in user code", list->len);
    HR_ADD_COLUMN(table, "callee", lines[row].callee->name, "Library function", HR_KIND_TEXT,
                  "Where the time was spent", 0);
    HR_ADD_COLUMN(table, "callee_module", lines[row].callee->library->name, "Library", HR_KIND_TEXT,
                  "The library that holds it", HR_OPTIONAL);
    add_line_columns(table, lines, run);
    hr_explain_null(table, "function", "the sampler could not unwind from there to user code.");
    hr_explain_null(table, "source",
                    hr_why_nothing_to_rebuild(run)
                        ? "the caller is unknown, or has no lines."
                        : "the caller is unknown, or was compiled without -g.");
}

void hr_view_lines(const struct hr_run_model *run, struct hr_document *document) {
    add_hot_lines(run, document);
    add_library_callers(run, document);
}
