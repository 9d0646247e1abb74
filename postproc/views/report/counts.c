/* The counts view: what of the user's code ran, and how often. */
#include "postproc/analysis/code/join.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 20 };

struct hits {
    int64_t hit, total;
};

struct source {
    const char *file;
    struct hits lines, functions;
};

struct totals {
    GPtrArray *routines;
    struct source all;
    GTree *sources; /* By file. */
    double instructions, flops;
    bool lists_uncalled; /* An instrumented build's profile has only what was called. */
};

static void count_hit(struct hits *hits, int64_t times) {
    hits->hit += times > 0;
    hits->total++;
}

static struct source *source_of(struct totals *totals, const char *file) {
    struct source *source = g_tree_lookup(totals->sources, file);
    if (!source) {
        source = g_memdup2(&(struct source){.file = file}, sizeof *source);
        g_tree_insert(totals->sources, (gpointer)file, source);
    }
    return source;
}

/* For each library, whether its functions are shown: of those that a count profile takes for user
 * code by their names, most are only loaded. The caller frees the array. */
static bool *choose_libraries(const struct hr_run_model *counted) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(counted);
    bool *shown = g_new0(bool, catalogue->library_count);
    for (size_t i = 0; i < catalogue->routine_count; i++) {
        const struct hr_routine *routine = &catalogue->routines[i];
        shown[routine->library - catalogue->libraries] |=
            counted->timed || routine->library->is_program || routine->line > 0 ||
            hr_counts_of_routine(counted, routine).calls == 0;
    }
    return shown;
}

/* The routines of user code that have counts. */
static GPtrArray *list_routines(const struct hr_run_model *counted) {
    GPtrArray *routines = g_ptr_array_new();
    if (!counted->profile.calls.count)
        return routines;
    const struct hr_catalogue *catalogue = hr_catalogue_of(counted);
    bool *shown = choose_libraries(counted);
    for (size_t i = 0; i < catalogue->routine_count; i++) {
        const struct hr_routine *routine = &catalogue->routines[i];
        if (routine->function && routine->category == HR_CATEGORY_USER &&
            shown[routine->library - catalogue->libraries] &&
            hr_counts_of_routine(counted, routine).calls >= 0)
            g_ptr_array_add(routines, (gpointer)routine);
    }
    g_free(shown);
    return routines;
}

static int compare_files(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
    return strcmp(a, b);
}

static struct totals sum_up(const struct hr_run_model *counted) {
    struct totals totals = {.routines = list_routines(counted),
                            .sources = g_tree_new_full(compare_files, NULL, NULL, g_free),
                            .lists_uncalled = counted->profile.executions.count > 0};
    HR_EACH(line, &counted->profile, line_counts) {
        count_hit(&totals.all.lines, line->times);
        count_hit(&source_of(&totals, line->file)->lines, line->times);
    }
    for (guint i = 0; i < totals.routines->len; i++) {
        const struct hr_routine *routine = totals.routines->pdata[i];
        struct hr_routine_counts counts = hr_counts_of_routine(counted, routine);
        totals.instructions += counts.instructions;
        totals.flops += counts.flops;
        count_hit(&totals.all.functions, counts.calls);
        if (routine->line > 0)
            count_hit(&source_of(&totals, routine->file)->functions, counts.calls);
    }
    return totals;
}

static double share_hit(struct hits hits) { return (double)hits.hit / (double)hits.total; }

static void add_hit_columns(struct hr_section *section, const struct source *sources,
                            const struct totals *totals) {
    bool has_lines = totals->all.lines.total > 0, has_calls = totals->all.functions.total > 0;
    bool has_all_functions = has_calls && totals->lists_uncalled;
    HR_ADD_COLUMN(section, "lines_hit", has_lines ? sources[row].lines.hit : HR_NULL_INTEGER,
                  "Lines hit", HR_KIND_COUNT, "Source lines whose machine code ran", 0);
    HR_ADD_COLUMN(section, "lines", has_lines ? sources[row].lines.total : HR_NULL_INTEGER, "Lines",
                  HR_KIND_COUNT, "Source lines that have machine code", 0);
    HR_ADD_COLUMN(section, "line_coverage", has_lines ? share_hit(sources[row].lines) : NAN,
                  "Share of lines", HR_KIND_SHARE, "Lines hit, out of those", 0);
    HR_ADD_COLUMN(section, "functions_hit",
                  has_calls ? sources[row].functions.hit : HR_NULL_INTEGER, "Functions hit",
                  HR_KIND_COUNT, "Functions that were called", 0);
    HR_ADD_COLUMN(section, "functions",
                  has_all_functions ? sources[row].functions.total : HR_NULL_INTEGER, "Functions",
                  HR_KIND_COUNT, "Functions that have machine code of their own", 0);
    HR_ADD_COLUMN(section, "function_coverage",
                  has_all_functions ? share_hit(sources[row].functions) : NAN, "Share of functions",
                  HR_KIND_SHARE, "Functions hit, out of those", 0);
}

static void explain(struct hr_section *section, const struct totals *totals) {
    hr_explain_null(section, NULL,
                    totals->lists_uncalled ? "that needs debug information: build with -g"
                                           : hr_no_counts_because);
}

static void add_summary(const struct totals *totals, struct hr_document *document) {
    struct hr_section *record = hr_add_record(document, "counts", "Exact counts",
                                              "Of user code, over all ranks and threads");
    add_hit_columns(record, &totals->all, totals);
    HR_ADD_COLUMN(record, "instructions", totals->lists_uncalled ? totals->instructions : NAN,
                  "Instructions", HR_KIND_COUNT, "Instructions run in user code", 0);
    HR_ADD_COLUMN(record, "flops", totals->lists_uncalled ? totals->flops : NAN, "Flops",
                  HR_KIND_COUNT, "Floating-point operations in user code", 0);
    explain(record, totals);
}

static void add_sources(const struct totals *totals, bool by_name, struct hr_document *document) {
    g_autofree struct source *sources = g_new0(struct source, g_tree_nnodes(totals->sources));
    size_t count = 0;
    for (GTreeNode *node = g_tree_node_first(totals->sources); node; node = g_tree_node_next(node))
        sources[count++] = *(struct source *)g_tree_node_value(node);
    struct hr_section *table = hr_add_table(document, "source_counts", "Hits by source file",
                                            "Lines and functions that ran", count);
    table->text_rows = TEXT_ROWS;
    table->data_only = count == 0;
    HR_ADD_COLUMN(table, "file", sources[row].file, "File", HR_KIND_TEXT, "Source file", 0);
    add_hit_columns(table, sources, totals);
    if (!by_name)
        hr_sort_rows(table, "lines_hit", true);
    explain(table, totals);
}

static void add_functions(const struct hr_run_model *counted, const struct totals *totals,
                          bool by_name, struct hr_document *document) {
    const struct hr_routine **routines = (void *)totals->routines->pdata;
    struct hr_section *table = hr_add_table(document, "function_counts", "Hits by function",
                                            "Calls of user code", totals->routines->len);
    table->text_rows = TEXT_ROWS;
    table->data_only = totals->routines->len == 0;
    unsigned work_flags = totals->lists_uncalled ? 0 : HR_DETAIL;
    HR_ADD_COLUMN(table, "name", routines[row]->name, "Function", HR_KIND_TEXT,
                  "Its name, or module+offset where it has none", 0);
    HR_ADD_COLUMN(table, "calls", hr_counts_of_routine(counted, routines[row]).calls, "Calls",
                  HR_KIND_COUNT, "By all ranks and threads. An inlined call is not one", 0);
    HR_ADD_COLUMN(table, "instructions", hr_counts_of_routine(counted, routines[row]).instructions,
                  "Instructions", HR_KIND_COUNT, "Instructions run in it, without callees",
                  HR_OPTIONAL | work_flags);
    HR_ADD_COLUMN(table, "flops", hr_counts_of_routine(counted, routines[row]).flops, "Flops",
                  HR_KIND_COUNT, "Floating-point operations in it, without callees",
                  HR_OPTIONAL | work_flags);
    HR_ADD_COLUMN(table, "module", routines[row]->library->name, "Module", HR_KIND_TEXT,
                  "The executable or library that holds it", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "file", hr_known_text(routines[row]->file), "File", HR_KIND_TEXT,
                  "Where it is defined", HR_DETAIL);
    HR_ADD_COLUMN(table, "line", hr_positive(routines[row]->line), "Line", HR_KIND_ID,
                  "Where it is defined", HR_DETAIL);
    HR_ADD_COLUMN(table, "symbol", hr_known_text(routines[row]->function->symbol), "Symbol",
                  HR_KIND_TEXT, "The linker's name for it", HR_DETAIL);
    hr_sort_rows(table, "name", false);
    if (!by_name)
        hr_sort_rows(table, "calls", true);
    explain(table, totals);
}

static void add_lines(const struct hr_profile *profile, struct hr_document *document) {
    const struct hr_line_count *lines = profile->line_counts.rows;
    struct hr_section *table =
        hr_add_table(document, "line_counts", "Hits by line",
                     "Every source line that has machine code", profile->line_counts.count);
    table->data_only = true;
    HR_ADD_COLUMN(table, "file", lines[row].file, "File", HR_KIND_TEXT, "Source file", 0);
    HR_ADD_COLUMN(table, "line", lines[row].line, "Line", HR_KIND_ID, "Source line", 0);
    HR_ADD_COLUMN(table, "hits", lines[row].times, "Hits", HR_KIND_COUNT,
                  "Runs of the line's most frequent instruction", 0);
}

void hr_view_counts(const struct hr_run_model *run, const struct hr_view_options *options,
                    struct hr_document *document) {
    const struct hr_run_model *counted = hr_counted_run(run);
    struct totals totals = sum_up(counted);
    add_summary(&totals, document);
    add_sources(&totals, options->counts_by_name, document);
    add_functions(counted, &totals, options->counts_by_name, document);
    add_lines(&counted->profile, document);
    g_tree_unref(totals.sources);
    g_ptr_array_unref(totals.routines);
}
