/* The default report: one screen. */
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/findings/findings.h"
#include "postproc/analysis/mpi/ending.h"
#include "postproc/analysis/paths/inclusive.h"
#include "postproc/analysis/run/free_cores.h"
#include "postproc/analysis/run/useful_time.h"
#include "postproc/util/words.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/path_figures.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { COMMAND_CHARACTERS = 90, SCREEN_LINES = 40 };

static struct hr_section *add_prose(struct hr_document *document, const char *key,
                                    const char *title) {
    struct hr_section *prose = hr_add_record(document, key, title, "");
    prose->text_only = true;
    return prose;
}

static void warn_if_incomplete(const struct hr_run_model *run, struct hr_section *prose) {
    const char *recovery = hr_run_note(run, "recovery");
    if (run->complete && recovery)
        hr_add_note(prose, "%s", recovery);
    if (run->complete)
        return;
    hr_add_note(
        prose, "%s%s%s",
        run->cut_short
            ? "INCOMPLETE RUN: each rank is judged over the time that was saved for it."
            : "INCOMPLETE PROFILE: ranks are missing, and the figures cover only the others.",
        recovery ? " " : "", recovery ? recovery : "");
    if (run->uneven_saves)
        hr_add_note(
            prose,
            "Ranks were saved after %s to %s, so compare their shares and not their seconds.",
            hr_show(HR_KIND_SECONDS, (1 - run->uneven_saves) * run->elapsed_s).text,
            hr_show(HR_KIND_SECONDS, run->elapsed_s).text);
}

void hr_add_incomplete_warning(const struct hr_run_model *run, struct hr_document *document) {
    warn_if_incomplete(run, add_prose(document, "incomplete", NULL));
}

static void add_heading(const struct hr_run_model *run, struct hr_document *document) {
    g_autofree char *command = g_utf8_make_valid(run->info->command, -1);
    g_autoptr(GString) title = g_string_new(run->info->name);
    g_string_append_printf(title, "%s%s", title->len ? ": " : "",
                           *command ? command : hr_run_program(run));
    if (g_utf8_validate(title->str, -1, NULL) && g_utf8_strlen(title->str, -1) > COMMAND_CHARACTERS)
        g_string_append(
            g_string_truncate(title, g_utf8_offset_to_pointer(title->str, COMMAND_CHARACTERS) -
                                         title->str),
            "…");
    struct hr_section *prose = add_prose(document, "heading", title->str);
    g_autoptr(GString) line = g_string_new("");
    g_string_printf(line, "%s on ", hr_show(HR_KIND_SECONDS, run->elapsed_s).text);
    if (run->lacks_ranks)
        g_string_append_printf(line, "%zu of ", run->rank_count);
    if (run->uses_mpi)
        g_string_append_printf(line, "%s, ", hr_show_count((size_t)run->info->ranks, "rank").text);
    if (run->timed)
        g_string_append_printf(line, "%s, ", hr_show_count(run->counted_threads, "thread").text);
    g_string_append(line, hr_show_count(run->hosts->len, "node").text);
    if (*run->info->job)
        g_string_append_printf(line, ", job %s", run->info->job);
    if (!run->timed)
        g_string_append(line, ", slowed by counting, so there are no efficiencies");
    else if (run->own_cost_s < 0.001 * run->elapsed_s)
        g_string_append(line, ". Headroom's own cost: under 0.1%");
    else if (run->elapsed_s > 0 && !isnan(run->own_cost_s))
        g_string_append_printf(line, ". Headroom's own cost: ~%s",
                               hr_show(HR_KIND_SHARE, run->own_cost_s / run->elapsed_s).text);
    hr_add_note(prose, "%s.%s", line->str,
                hr_has_finding(hr_findings_of(run), "too_short") ? " Too short a run to trust."
                                                                 : "");
    hr_add_memory_line(run, prose);
    warn_if_incomplete(run, prose);
}

/* By useful time, since the time that MPI and OpenMP spin is in the tree already. */
static void add_functions(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_functions *functions = hr_named_functions_of(run);
    const struct hr_function_time *times = functions->rows;
    double sampled_s = 0;
    for (size_t i = 0; i < functions->count; i++)
        sampled_s += times[i].useful_s;
    /* Samples do not see blocked time. Waits for a core are no part of the program's time. */
    struct hr_useful_time time = hr_sum_useful_time(run);
    double useful_s = sampled_s * (time.cpu_s > 0 ? 1 + time.blocked_s / time.cpu_s : 1);
    struct hr_section *table = hr_add_table(document, "top_functions", "Top functions",
                                            "Without callees", functions->count);
    HR_ADD_COLUMN(table, "name", times[row].routine->name, "Function", HR_KIND_TEXT, "Its name", 0);
    HR_ADD_COLUMN(table, "module", times[row].routine->library->name, "Module", HR_KIND_TEXT,
                  "The executable or library that holds it", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "share", times[row].useful_s / useful_s, "Of useful time", HR_KIND_SHARE,
                  "Its CPU time over all useful time, less waits for a core", HR_BAR);
    hr_add_useful_share_with_callees(table, run, useful_s);
    hr_add_function_worth(table, run);
    hr_sort_rows(table, "share", true);
    hr_show_top_rows(table, "share");
    hr_note_unnamed_python(table, run);
}

static void add_footer(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *prose = add_prose(document, "footer", NULL);
    size_t notes = run->profile.notes.count - (hr_run_note(run, "recovery") != NULL);
    if (notes > 0)
        hr_add_note(prose, "`--view efficiency` has %s on what could not be measured.",
                    hr_show_count(notes, "note").text);
    hr_add_note(prose,
                "~ marks an estimate. More: --view findings, %scalls, functions, … (see --help)",
                run->uses_mpi              ? "waits, "
                : run->counted_threads > 1 ? "regions, "
                                           : "");
}

/* What was measured on a busy node says more about the load than about the program. */
static const struct hr_run_model *turn_to_free_cores(const struct hr_run_model *run,
                                                     struct hr_document *document) {
    const struct hr_run_model *free_run = hr_looks_hung(run) ? run : hr_on_free_cores(run);
    if (free_run != run)
        hr_add_note(
            add_prose(document, "busy_node", NULL),
            "Below: the run as on free cores, in ~%s%s. `--view efficiency` has it as measured.",
            hr_show(HR_KIND_SECONDS, free_run->elapsed_s).text,
            run->counted_threads > 1 ? " or more" : "");
    return free_run;
}

/* What lies below a good efficiency explains nothing. */
static void fold_good_branches(struct hr_section *tree) {
    static const double GOOD = 0.975;
    unsigned folded_level = 0;
    for (size_t i = 0; i < tree->columns->len; i++) {
        struct hr_field *field = &hr_column_at(tree, i)->field;
        if (folded_level && hr_field_level(field) > folded_level)
            field->flags |= HR_DETAIL;
        else
            folded_level = hr_cell_at(tree, 0, i).number >= GOOD ? hr_field_level(field) : 0;
    }
}

/* A loss that is unknown may matter. */
static double loss(const struct hr_run_model *run, enum hr_efficiency_id id) {
    return isnan(run->metrics.efficiency[id]) ? 0.25 : 1 - run->metrics.efficiency[id];
}

/* Evidence matters by the share of the run that it explains. What is not listed always stays. */
static void rank_evidence(const struct hr_run_model *run, struct hr_document *document) {
    static const double LEAST = 0.04;
    double useful = 1 - loss(run, HR_EFF_PARALLEL);
    const struct {
        const char *key;
        double relevance;
    } ranking[] = {
        {"mpi", 2 * loss(run, HR_EFF_MPI)},
        {"regions", 2 * loss(run, HR_EFF_OMP)},
        {"top_functions", 0.25 + useful},
        {"phases", 0.9},
        /* In a hang, nobody waits for the rank that worked longest. */
        {"extreme_ranks", hr_looks_hung(run) ? 0 : loss(run, HR_EFF_MPI_LOAD_BALANCE)},
        {"hot_path", 0.1 + useful / 2},
        {"speedups", loss(run, HR_EFF_PARALLEL) / 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ranking); i++) {
        struct hr_section *section = hr_find_section(document, ranking[i].key);
        if (!section)
            continue;
        section->is_optional = true;
        section->relevance = ranking[i].relevance >= LEAST ? ranking[i].relevance : 0;
    }
    document->text_lines = SCREEN_LINES;
}

void hr_view_summary(const struct hr_run_model *run, const struct hr_view_options *options,
                     struct hr_document *document) {
    add_heading(run, document);
    if (!run->timed) {
        hr_view_counts(run, options, document);
        return;
    }
    hr_add_findings(run, HR_IN_BRIEF, document);
    if (run->cut_short)
        hr_add_last_calls(run, HR_IN_BRIEF, document);
    const struct hr_run_model *measured = run;
    run = turn_to_free_cores(run, document);
    fold_good_branches(hr_add_efficiency_tree(run, document));
    hr_add_useful_time_line(run, document);
    hr_add_speedups(run, HR_IN_BRIEF, document);
    hr_add_extreme_ranks(run, document);
    hr_add_mpi_functions(run, HR_IN_BRIEF, document);
    hr_add_regions(run, HR_IN_BRIEF, document);
    hr_add_phases(run, HR_IN_BRIEF, document);
    add_functions(measured, document);
    hr_add_hot_path(measured, document);
    add_footer(run, document);
    rank_evidence(run, document);
}
