/* The time that page faults and the allocator take, in all and by line. */
#include "postproc/analysis/memory/allocating_lines.h"
#include "postproc/analysis/run/free_cores.h"
#include "postproc/views/function_id.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { MAX_LINES = 200, TEXT_ROWS = 12 };

const struct hr_field hr_memory_cost_fields[HR_MEMORY_COST_COUNT] = {
    [HR_FIRST_TOUCH] = {"first_touch_s", "First touch", HR_KIND_SECONDS,
                        "Page faults that raised the rank's peak of memory", HR_ESTIMATE},
    [HR_REFAULTS] = {"repeated_s", "Repeated faults", HR_KIND_SECONDS,
                     "The other page faults, as for memory that was given back", HR_ESTIMATE},
    [HR_MAPPING] = {"mapping_s", "Mapping", HR_KIND_SECONDS,
                    "System calls such as mmap, munmap and brk", HR_ESTIMATE},
    [HR_ALLOCATOR] = {"allocator_s", "Allocator", HR_KIND_SECONDS,
                      "The instructions of malloc, free and their like", HR_ESTIMATE},
};

/* Samples are of CPU time, so waits for a core are not part of the whole either. */
static double share_of(const struct hr_run_model *run, const struct hr_memory_costs *costs) {
    double seconds = hr_memory_costs_sum(costs);
    return isnan(seconds) ? NAN : hr_share_of_threads(hr_on_free_cores(run), seconds);
}

static void add_totals(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    struct hr_section *record = hr_add_record(document, "page_faults", "Page faults and allocation",
                                              "Sampled in useful time, and summed over threads");
    double count = 0;
    for (size_t rank = 0; rank < run->rank_count; rank++)
        count += hr_fault_count(run, rank);
    HR_ADD_COLUMN(record, "count", count, "Page faults", HR_KIND_COUNT,
                  "As the kernel counts them, in any state", 0);
    for (int cost = 0; cost < HR_MEMORY_COST_COUNT; cost++)
        HR_ADD_FIELD(record, hr_memory_cost_fields[cost], faults->all.cost_s[cost]);
    HR_ADD_COLUMN(record, "share", share_of(run, &faults->all), "Share of the threads' time",
                  HR_KIND_SHARE, "Of those four together, as on free cores", HR_ESTIMATE);
    hr_explain_null(record, "count", "the profile has no memory over time.");
    hr_explain_null(record, NULL, faults->missing);
}

static const char *deed_of(const struct hr_memory_line *line) {
    static const char *const deeds[HR_DEED_COUNT] = {[HR_LINE_TOUCHES] = "touches once",
                                                     [HR_LINE_ALLOCATES] = "allocates",
                                                     [HR_LINE_FREES] = "frees",
                                                     [HR_LINE_MAPS] = "maps"};
    bool repeats = line->costs.cost_s[HR_REFAULTS] > line->costs.cost_s[HR_FIRST_TOUCH];
    return line->deed == HR_LINE_TOUCHES && repeats ? "touches again" : deeds[line->deed];
}

static const char *allocated_at(const struct hr_run_model *run, const struct hr_memory_line *line,
                                struct hr_document *document) {
    char *lines = line->deed == HR_LINE_TOUCHES ? hr_allocating_lines(run, line, NULL) : NULL;
    return lines ? hr_adopt_text(document, lines) : NULL;
}

static void add_lines(const struct hr_run_model *run, struct hr_document *document) {
    const GPtrArray *list = hr_page_faults_of(run)->lines->rows;
    const struct hr_memory_line **lines = (void *)list->pdata;
    struct hr_section *table = hr_add_table(
        document, "memory_lines", "Lines that pay for memory",
        "The nearest line in user code, with its time in page faults and in the allocator",
        MIN(list->len, MAX_LINES));
    table->text_rows = TEXT_ROWS;
    HR_ADD_COLUMN(table, "place", hr_adopt_text(document, hr_source_place_text(&lines[row]->place)),
                  "Line", HR_KIND_TEXT, "Its function, file and number", 0);
    HR_ADD_COLUMN(table, "does", deed_of(lines[row]), "It", HR_KIND_TEXT,
                  "touches once, touches again, allocates, frees or maps", 0);
    HR_ADD_COLUMN(table, "share", share_of(run, &lines[row]->costs), "Share", HR_KIND_SHARE,
                  "Of all threads' time, as on free cores", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "allocated_at", allocated_at(run, lines[row], document), "Allocated at",
                  HR_KIND_TEXT, "The nearest lines on its path whose code calls an allocator",
                  HR_OPTIONAL | HR_ESTIMATE);
    for (int cost = 0; cost < HR_MEMORY_COST_COUNT; cost++)
        HR_ADD_FIELD(table, hr_with_flags(hr_memory_cost_fields[cost], HR_OPTIONAL),
                     lines[row]->costs.cost_s[cost]);
    HR_ADD_FIELD(table, hr_function_id_field,
                 hr_function_id(hr_catalogue_of(run), lines[row]->routine));
    HR_ADD_COLUMN(table, "function", lines[row]->place.function, "Function", HR_KIND_TEXT,
                  "Its place in the source", HR_DETAIL);
    HR_ADD_COLUMN(table, "file", lines[row]->place.file, "File", HR_KIND_TEXT,
                  "Its place in the source", HR_DETAIL);
    HR_ADD_COLUMN(table, "line", hr_positive(lines[row]->place.line), "Number", HR_KIND_ID,
                  "Its place in the source", HR_DETAIL);
    HR_ADD_COLUMN(
        table, "path",
        hr_adopt_text(document, hr_call_path_text(hr_call_tree_of(run), lines[row]->node)), "Path",
        HR_KIND_TEXT, "The most costly call path through it", HR_DETAIL);
}

void hr_view_page_faults(const struct hr_run_model *run, struct hr_document *document) {
    add_totals(run, document);
    add_lines(run, document);
}
