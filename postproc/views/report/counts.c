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

static const struct hr_field hit_fields[] = {
    {"lines_hit", "Lines hit", HR_KIND_COUNT, "Source lines whose machine code ran", 0},
    {"lines", "Lines", HR_KIND_COUNT, "Source lines that have machine code", 0},
    {"line_coverage", "Share of lines", HR_KIND_SHARE, "Lines hit, out of those", 0},
    {"functions_hit", "Functions hit", HR_KIND_COUNT, "Functions that were called", 0},
    {"functions", "Functions", HR_KIND_COUNT, "Functions that have machine code of their own", 0},
    {"function_coverage", "Share of functions", HR_KIND_SHARE, "Functions hit, out of those", 0},
    {0}};

static void put_hits(struct hr_section *section, struct hits hits, bool counted, bool all_listed) {
    hr_put_known_integer(section, counted ? hits.hit : -1);
    hr_put_known_integer(section, counted && all_listed ? hits.total : -1);
    hr_put_number(section, counted && all_listed ? (double)hits.hit / (double)hits.total : NAN);
}

static void put_source(struct hr_section *section, const struct source *source,
                       const struct totals *totals) {
    put_hits(section, source->lines, totals->all.lines.total > 0, true);
    put_hits(section, source->functions, totals->all.functions.total > 0, totals->lists_uncalled);
}

static void explain(struct hr_section *section, const struct totals *totals) {
    hr_explain_null(section, NULL,
                    totals->lists_uncalled ? "that needs debug information: build with -g"
                                           : hr_no_counts_because);
}

static void add_summary(const struct totals *totals, struct hr_document *document) {
    static const struct hr_field work_fields[] = {
        {"instructions", "Instructions", HR_KIND_COUNT, "Instructions run in user code", 0},
        {"flops", "Flops", HR_KIND_COUNT, "Floating-point operations in user code", 0},
        {0}};
    struct hr_section *record = hr_add_record(
        document, "counts", "Exact counts", "Of user code, over all ranks and threads", hit_fields);
    hr_add_fields(record, NULL, work_fields);
    put_source(record, &totals->all, totals);
    hr_put_number(record, totals->lists_uncalled ? totals->instructions : NAN);
    hr_put_number(record, totals->lists_uncalled ? totals->flops : NAN);
    explain(record, totals);
}

static void add_sources(const struct totals *totals, bool by_name, struct hr_document *document) {
    static const struct hr_field file_fields[] = {{"file", "File", HR_KIND_TEXT, "Source file", 0},
                                                  {0}};
    struct hr_section *table = hr_add_table(document, "source_counts", "Hits by source file",
                                            "Lines and functions that ran", file_fields);
    hr_add_fields(table, NULL, hit_fields);
    table->text_rows = TEXT_ROWS;
    for (GTreeNode *node = g_tree_node_first(totals->sources); node;
         node = g_tree_node_next(node)) {
        hr_put_text(table, g_tree_node_key(node));
        put_source(table, g_tree_node_value(node), totals);
    }
    if (!by_name)
        hr_sort_rows(table, "lines_hit", true);
    table->data_only = hr_row_count(table) == 0;
    explain(table, totals);
}

static const struct hr_field function_fields[] = {
    {"name", "Function", HR_KIND_TEXT, "Its name, or module+offset where it has none", 0},
    {"calls", "Calls", HR_KIND_COUNT, "By all ranks and threads. An inlined call is not one", 0},
    {"instructions", "Instructions", HR_KIND_COUNT, "Instructions run in it, without callees",
     HR_OPTIONAL},
    {"flops", "Flops", HR_KIND_COUNT, "Floating-point operations in it, without callees",
     HR_OPTIONAL},
    {"module", "Module", HR_KIND_TEXT, "The executable or library that holds it", HR_OPTIONAL},
    {"file", "File", HR_KIND_TEXT, "Where it is defined", HR_DETAIL},
    {"line", "Line", HR_KIND_ID, "Where it is defined", HR_DETAIL},
    {"symbol", "Symbol", HR_KIND_TEXT, "The linker's name for it", HR_DETAIL},
    {0}};

static void add_functions(const struct hr_run_model *counted, const struct totals *totals,
                          bool by_name, struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "function_counts", "Hits by function",
                                            "Calls of user code", function_fields);
    table->text_rows = TEXT_ROWS;
    for (guint i = 0; i < totals->routines->len; i++) {
        const struct hr_routine *routine = totals->routines->pdata[i];
        struct hr_routine_counts counts = hr_counts_of_routine(counted, routine);
        hr_put_text(table, routine->name);
        hr_put_integer(table, counts.calls);
        hr_put_number(table, counts.instructions);
        hr_put_number(table, counts.flops);
        hr_put_text(table, routine->library->name);
        hr_put_known_text(table, routine->file);
        hr_put_known_integer(table, routine->line > 0 ? routine->line : -1);
        hr_put_known_text(table, routine->function->symbol);
    }
    hr_sort_rows(table, "name", false);
    if (!by_name)
        hr_sort_rows(table, "calls", true);
    table->data_only = hr_row_count(table) == 0;
    if (!totals->lists_uncalled) {
        hr_flag_column(table, "instructions", HR_DETAIL);
        hr_flag_column(table, "flops", HR_DETAIL);
    }
    explain(table, totals);
}

static void add_lines(const struct hr_profile *profile, struct hr_document *document) {
    static const struct hr_field fields[] = {
        {"file", "File", HR_KIND_TEXT, "Source file", 0},
        {"line", "Line", HR_KIND_ID, "Source line", 0},
        {"hits", "Hits", HR_KIND_COUNT, "Runs of the line's most frequent instruction", 0},
        {0}};
    struct hr_section *table = hr_add_table(document, "line_counts", "Hits by line",
                                            "Every source line that has machine code", fields);
    table->data_only = true;
    HR_EACH(line, profile, line_counts) {
        hr_put_text(table, line->file);
        hr_put_integer(table, line->line);
        hr_put_integer(table, line->times);
    }
}

void hr_view_counts(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_run_model *counted = hr_counted_run(run);
    struct totals totals = sum_up(counted);
    if (document->sections->len == 0)
        document->csv_table = "function_counts";
    add_summary(&totals, document);
    add_sources(&totals, run->counts_by_name, document);
    add_functions(counted, &totals, run->counts_by_name, document);
    add_lines(&counted->profile, document);
    g_tree_unref(totals.sources);
    g_ptr_array_unref(totals.routines);
}
