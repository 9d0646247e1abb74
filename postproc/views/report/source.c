/* The source text around the lines that take time. */
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/code/scripts.h"
#include "postproc/analysis/code/short_files.h"
#include "postproc/analysis/source/excerpts.h"
#include "postproc/views/function_id.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

/* Text shows whole excerpts until it has so many lines, and names so many files in notes. */
enum { TEXT_LINES = 50, NOTED_FILES = 5 };

struct listed_line {
    const struct hr_excerpt *excerpt;
    int number, line;
    struct hr_line_cost cost; /* Zeros for a line without time. */
};

static GArray *list_lines(const GArray *excerpts) {
    GArray *lines = g_array_new(false, false, sizeof(struct listed_line));
    for (guint i = 0; i < excerpts->len; i++) {
        const struct hr_excerpt *excerpt = &g_array_index(excerpts, struct hr_excerpt, i);
        for (int line = excerpt->first_line; line <= excerpt->last_line; line++) {
            const struct hr_line_cost *cost =
                g_hash_table_lookup(excerpt->file->costs->lines, GINT_TO_POINTER(line));
            struct listed_line listed = {excerpt, (int)i + 1, line,
                                         cost ? *cost : (struct hr_line_cost){0}};
            g_array_append_val(lines, listed);
        }
    }
    return lines;
}

/* A margin is empty where there is no time, or only what rounding leaves of a difference. */
static double if_any(double seconds) { return seconds > 1e-9 ? seconds : NAN; }

static const char *heading_of(const struct hr_run_model *run, struct hr_document *document,
                              const struct listed_line *line) {
    const struct hr_excerpt *excerpt = line->excerpt;
    return line->line > excerpt->first_line
               ? NULL
               : hr_printed(document, "%s:%d in %s",
                            hr_short_file(run, excerpt->file->costs->recorded.file),
                            excerpt->hottest->line, excerpt->hottest->routine->name);
}

static const char *caveat_of(const struct listed_line *line) {
    enum hr_source_status status = line->excerpt->file->found.status;
    if (line->line > line->excerpt->first_line || status == HR_SOURCE_VERIFIED)
        return NULL;
    return status == HR_SOURCE_PLAUSIBLE
               ? "No checksum confirms this text."
               : "This may not be the text that was built, so times may stand beside wrong lines.";
}

static void add_margin(struct hr_section *table, const struct hr_run_model *run,
                       const struct hr_excerpts *all, const struct listed_line *lines) {
    double cpu_s = all->cpu_s, rank_time_s = all->rank_time_s;
    HR_ADD_COLUMN(table, "coverage", if_any(lines[row].cost.self_s) / cpu_s, "Self", HR_KIND_SHARE,
                  "The line's own share of all sampled CPU time", 0);
    HR_ADD_COLUMN(table, "callee_coverage", if_any(lines[row].cost.callee_s) / cpu_s, "Callees",
                  HR_KIND_SHARE, HR_OUTSIDE_MPI(run, "The share in what it calls", ""), 0);
    HR_ADD_COLUMN(table, "mpi_share", if_any(lines[row].cost.mpi_rank_s) / rank_time_s, "MPI",
                  HR_KIND_SHARE,
                  "The share of all ranks' time in the MPI calls that it makes or leads to", 0);
    HR_ADD_COLUMN(
        table, "blocked_share", if_any(lines[row].cost.blocked_s) / all->thread_s, "Blocked",
        HR_KIND_SHARE,
        HR_OUTSIDE_MPI(run, "The share of all sampled time that it or its callees were off the CPU",
                       ""),
        0);
    HR_ADD_COLUMN(table, "cpu_s", if_any(lines[row].cost.self_s), "Self time", HR_KIND_SECONDS,
                  "Summed over threads", HR_DETAIL);
    HR_ADD_COLUMN(table, "callee_s", if_any(lines[row].cost.callee_s), "Time in callees",
                  HR_KIND_SECONDS, "Summed over threads", HR_DETAIL);
    HR_ADD_COLUMN(table, "mpi_s", if_any(lines[row].cost.mpi_s), "Time in MPI", HR_KIND_SECONDS,
                  "Summed over ranks", HR_DETAIL);
    HR_ADD_COLUMN(table, "blocked_s", if_any(lines[row].cost.blocked_s), "Time blocked",
                  HR_KIND_SECONDS, "Summed over threads", HR_DETAIL);
}

static struct hr_section *add_listing(const struct hr_run_model *run,
                                      const struct hr_excerpts *excerpts, const GArray *list,
                                      struct hr_document *document) {
    const struct listed_line *lines = (void *)list->data;
    struct hr_section *table =
        hr_add_table(document, "source_lines", "Source",
                     "The text around hot lines and waiting calls, with their time", list->len);
    table->shape = HR_LISTING;
    table->text_rows = TEXT_LINES;
    table->abridging.never = true;
    HR_ADD_COLUMN(table, "excerpt", lines[row].number, "Excerpt", HR_KIND_ID, "1 is the hottest",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "heading", heading_of(run, document, &lines[row]), "Heading", HR_KIND_TEXT,
                  "In the first row of an excerpt, its hottest line", HR_DETAIL);
    HR_ADD_COLUMN(table, "caveat", caveat_of(&lines[row]), "Caveat", HR_KIND_TEXT,
                  "In the first row of an excerpt whose file is not verified", HR_DETAIL);
    add_margin(table, run, excerpts, lines);
    HR_ADD_COLUMN(table, "line", lines[row].line, "Line", HR_KIND_ID, "Line in its file", 0);
    HR_ADD_COLUMN(table, "text",
                  hr_adopt_text(document, hr_presentable_line(lines[row].excerpt->file->found.text,
                                                              lines[row].line)),
                  "Text", HR_KIND_TEXT, "With tabs expanded, and cut if it is very long", 0);
    HR_ADD_COLUMN(table, "function", lines[row].cost.routine ? lines[row].cost.routine->name : NULL,
                  "Function", HR_KIND_TEXT, "For a line with time, the function that holds it",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "file", lines[row].excerpt->file->costs->recorded.file, "File",
                  HR_KIND_TEXT, "Its full path when it was compiled", HR_DETAIL);
    HR_ADD_FIELD(table, hr_function_id_field,
                 hr_function_id(hr_catalogue_of(run), lines[row].cost.routine));
    return table;
}

static void add_files(const GPtrArray *list, struct hr_document *document) {
    static const char *const statuses[HR_SOURCE_STATUS_COUNT] = {
        "verified", "plausible", "changed", "missing", "unreadable", "unverified"};
    const struct hr_excerpt_file *const *files = (void *)list->pdata;
    struct hr_section *table =
        hr_add_table(document, "source_files", "Source files",
                     "The files of those lines, and whether they can be shown", list->len);
    table->data_only = true;
    HR_ADD_COLUMN(table, "file", files[row]->costs->recorded.file, "File", HR_KIND_TEXT,
                  "Its full path when it was compiled", 0);
    HR_ADD_COLUMN(table, "status", statuses[files[row]->found.status], "Status", HR_KIND_TEXT,
                  "Without --force-source, only a verified or plausible file is shown", 0);
    HR_ADD_COLUMN(table, "path", files[row]->found.path, "Read from", HR_KIND_TEXT,
                  "Where its text was found", HR_OPTIONAL);
    HR_ADD_COLUMN(
        table, "reason",
        files[row]->found.reason ? hr_printed(document, "It %s.", files[row]->found.reason) : NULL,
        "Reason", HR_KIND_TEXT, "Why it is not verified", HR_DETAIL);
}

static void note_files(struct hr_section *listing, const GPtrArray *files) {
    size_t doubtful = 0;
    bool hides_changed = false;
    for (guint i = 0; i < files->len; i++) {
        const struct hr_excerpt_file *file = files->pdata[i];
        hides_changed |= file->found.status == HR_SOURCE_CHANGED && !file->found.text;
        if (file->found.reason && doubtful++ < NOTED_FILES)
            hr_add_note(listing, "%s%s %s.", file->found.text ? "" : "Not shown: ",
                        file->found.path ? file->found.path : file->costs->recorded.file,
                        file->found.reason);
    }
    if (doubtful > NOTED_FILES)
        hr_add_note(listing, "For %s more that could not be verified, see --table source_files.",
                    hr_show_count(doubtful - NOTED_FILES, "file").text);
    if (hides_changed)
        hr_add_note(listing, "Name a tree that has the text of the build with --source DIR. With "
                             "--force-source too, a changed file is shown all the same.");
}

static void explain_gaps(struct hr_section *listing, const struct hr_run_model *run,
                         const struct hr_excerpts *excerpts, bool is_for_function) {
    const char *no_samples = hr_functions_of(run)->missing;
    if (excerpts->files->len == 0 && no_samples)
        hr_add_note(listing, "No source text: %s", no_samples);
    else if (excerpts->costs.files->len == 0 && hr_why_nothing_to_rebuild(run))
        hr_add_note(listing, "No source text. %s", hr_why_nothing_to_rebuild(run));
    else if (excerpts->costs.files->len == 0)
        hr_add_note(listing, "No source text, as no time has a source line: compile with -g, or "
                             "install the program's debug files.");
    else if (excerpts->files->len == 0 && is_for_function)
        hr_add_note(listing, "No source text, as that function's time has no source line.");
    else if (excerpts->files->len == 0)
        hr_add_note(listing,
                    "No source text, as no line with debug information takes noticeable time.");
    else if (excerpts->excerpts->len > 0 && run->profile.contexts.count == 0)
        hr_add_note(listing, "This profile has no call paths, so the time in callees is unknown, "
                             "and MPI time shows only at the calls themselves.");
    note_files(listing, excerpts->files);
}

void hr_view_source(const struct hr_run_model *run, const struct hr_view_options *options,
                    struct hr_document *document) {
    if (options->without_source) {
        g_autoptr(GArray) no_lines = g_array_new(false, false, sizeof(struct listed_line));
        g_autoptr(GPtrArray) no_files = g_ptr_array_new();
        hr_add_note(add_listing(run, &(struct hr_excerpts){0}, no_lines, document),
                    "Source text is left out by --no-source.");
        add_files(no_files, document);
        return;
    }
    const struct hr_source_wishes wishes = {options->source_trees, options->forces_source,
                                            options->chosen_functions};
    g_autoptr(hr_excerpts) excerpts = hr_excerpts_new(run, hr_rank_time_s(run), &wishes);
    g_autoptr(GArray) lines = list_lines(excerpts->excerpts);
    struct hr_section *listing = add_listing(run, excerpts, lines, document);
    if (wishes.functions)
        listing->text_rows = 0;
    explain_gaps(listing, run, excerpts, wishes.functions != NULL);
    add_files(excerpts->files, document);
}
