/* What useful time went into: by part, rank, system call and call path. */
#include "postproc/analysis/system/call_sums.h"
#include "postproc/analysis/system/file_times.h"
#include "postproc/analysis/threads/resources.h"
#include "postproc/views/function_id.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"
#include "postproc/views/useful_parts.h"

#include <math.h>

enum { TEXT_ROWS = 10, MOST_PATHS = 200 };
/* The summary shows the split once this much is not the program's instructions. */
static const double MATTERS = 0.05;

static double sum_of(const struct hr_split *split, int first_part) {
    double sum_s = 0;
    for (int part = first_part; part < HR_PART_COUNT; part++)
        sum_s += fmax(split->part_s[part], 0);
    return sum_s;
}

static void explain_parts(const struct hr_run_model *run, struct hr_section *section) {
    const char *reason = !run->timed ? hr_run_unknown_because(run) : hr_why_no_activities(run);
    hr_explain_null(section, NULL, reason ? reason : "the kernel did not give the CPU time.");
}

static double if_timed(const struct hr_run_model *run, double value) {
    return run->timed ? value : NAN;
}

static double useful_s(const struct hr_run_model *run) {
    double sum_s = 0;
    for (size_t i = 0; i < run->thread_count; i++)
        sum_s += run->threads[i].counted ? run->threads[i].state_s[HR_USEFUL] : 0;
    return if_timed(run, sum_s);
}

static void add_totals(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_kernel_totals totals = hr_kernel_totals_of(run);
    struct hr_section *record =
        hr_add_record(document, "system", "The kernel's share", "Summed over counted threads");
    HR_ADD_COLUMN(record, "kernel_s", totals.kernel_s, "System time, by the kernel",
                  HR_KIND_SECONDS, "CPU time that the kernel books to itself, in any state", 0);
    HR_ADD_COLUMN(record, "sampled_kernel_s", totals.sampled_kernel_s, "… and by the samples",
                  HR_KIND_SECONDS, "Page faults and system calls, in any state", HR_ESTIMATE);
    explain_parts(run, record);
    HR_ADD_FIELD(record, hr_file_io_field, hr_file_io_s(run));
    HR_ADD_FIELD(record,
                 hr_with_flags(hr_futex_field, run->thread_count > run->rank_count ? 0 : HR_DETAIL),
                 totals.futex_s);
    HR_ADD_FIELD(record, hr_with_flags(hr_polling_field, run->uses_mpi ? 0 : HR_DETAIL),
                 totals.polling_s);
    HR_ADD_COLUMN(record, "looks", hr_known(totals.looks), "Looks at blocked threads",
                  HR_KIND_COUNT, "Times that Headroom asked the kernel where a thread was",
                  HR_DETAIL);
    hr_explain_null(record, NULL, hr_why_no_looks(run));
    if (totals.sampled_kernel_s - totals.kernel_s > MATTERS * useful_s(run))
        hr_add_note(record, "The kernel books its entries and exits to the program, so the samples "
                            "find more where visits are brief, and are nearer the truth.");
}

/* The call and its caller for a stay, and else the function with most of the part; or NULL. */
static const char *chief_place(const struct hr_run_model *run, int part,
                               struct hr_document *document) {
    if (part == HR_IS_BLOCKED || part == HR_CALLS_SYSTEM) {
        const GPtrArray *sums =
            (part == HR_IS_BLOCKED ? hr_blocked_sums_of(run) : hr_system_call_sums_of(run))->rows;
        for (size_t i = 0; i < sums->len; i++) {
            const struct hr_stay_sum *sum = sums->pdata[i];
            if (sum->longest.counted && sum->longest.row.state == HR_USEFUL)
                return hr_adopt_text(document, hr_stay_sum_text(run, sum));
        }
        return NULL;
    }
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    const struct hr_split *parts = hr_stays_of(run)->node_parts;
    g_autofree double *callee_s = g_new0(double, tree->callees.all->len);
    const struct hr_call_node *chief = NULL;
    for (size_t i = HR_CALL_ROOT + 1; i < tree->node_count; i++) {
        const struct hr_call_node *node = &tree->nodes[i];
        callee_s[node->callee] += parts[i].part_s[part];
        if (callee_s[node->callee] > (chief ? callee_s[chief->callee] : 0))
            chief = node;
    }
    return chief ? chief->routine->name : NULL;
}

static bool knows_core_waits(const struct hr_run_model *run) {
    return !isnan(hr_resources_of(run).runnable_s);
}

static void add_parts(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_split split = hr_sum_splits(run, run->threads, run->thread_count);
    double all_s = useful_s(run);
    if (!knows_core_waits(run))
        split.part_s[HR_WAITS_FOR_CORE] = NAN;
    struct hr_section *table =
        hr_add_table(document, "useful_time", "Useful time",
                     "What it went into, summed over counted threads", HR_PART_COUNT);
    HR_ADD_COLUMN(table, "title", hr_part_fields[row].label, "Part", HR_KIND_TEXT,
                  "The parts sum to the useful time", 0);
    HR_ADD_COLUMN(table, "time_s", if_timed(run, split.part_s[row]), "Time", HR_KIND_SECONDS,
                  "Summed over counted threads", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "share", split.part_s[row] / all_s, "Share", HR_KIND_SHARE,
                  "Of the useful time", HR_ESTIMATE | HR_BAR);
    if (isnan(split.part_s[HR_COMPUTES] + all_s))
        explain_parts(run, table);
    HR_ADD_COLUMN(
        table, "place",
        split.part_s[row] >= HR_NOTICEABLE * all_s ? chief_place(run, (int)row, document) : NULL,
        "Chiefly in", HR_KIND_TEXT, "The function or system call with the largest part of it", 0);
    HR_ADD_COLUMN(table, "part",
                  hr_printed(document, "%.*s",
                             (int)(strlen(hr_part_fields[row].key) - strlen("_s")),
                             hr_part_fields[row].key),
                  "Key", HR_KIND_TEXT, "Its name for scripts", HR_DETAIL);
    if (run->timed && !knows_core_waits(run))
        hr_add_note(table,
                    "The kernel did not count waits for a core, so they pass for blocked time.");
    if (run->timed && run->threads_unmeasured)
        hr_add_note(table, "Waits of threads pass for useful time here: %s",
                    run->threads_unmeasured);
}

void hr_add_useful_time_line(const struct hr_run_model *run, struct hr_document *document) {
    static const double WORTH_A_WORD = 0.01;
    struct hr_split split = hr_sum_splits(run, run->threads, run->thread_count);
    double all_s = useful_s(run);
    if (run->threads_unmeasured || !(sum_of(&split, HR_FAULTS) / all_s >= MATTERS))
        return;
    g_autoptr(GString) line = g_string_new("");
    for (int part = 0; part < HR_PART_COUNT; part++) {
        double share = split.part_s[part] / all_s;
        g_autofree char *label = g_ascii_strdown(hr_part_fields[part].label, -1);
        if (share >= WORTH_A_WORD || (part == HR_COMPUTES && !isnan(share)))
            g_string_append_printf(line, "%s%.0f%% %s", line->len ? ", " : "", 100 * share, label);
    }
    struct hr_section *prose = hr_add_record(document, "useful_time_line", NULL, "");
    prose->text_only = true;
    hr_add_note(prose, "Useful time is ~%s (--view system).", line->str);
}

static void add_part_columns(struct hr_section *table, const struct hr_run_model *run,
                             const struct hr_split *splits) {
    static const char *const labels[HR_PART_COUNT] = {"Own", "Faults", "Calls", "Blocked",
                                                      "No core"};
    for (int part = 0; part < HR_PART_COUNT; part++) {
        struct hr_field field = hr_part_fields[part];
        field.label = labels[part];
        bool is_known = part != HR_WAITS_FOR_CORE || knows_core_waits(run);
        HR_ADD_FIELD(table, field, is_known ? if_timed(run, splits[row].part_s[part]) : NAN);
        if (!is_known)
            hr_explain_null(table, field.key, "the kernel did not count them.");
    }
    explain_parts(run, table);
}

static void add_ranks(const struct hr_run_model *run, struct hr_document *document) {
    g_autofree struct hr_split *means = g_new(struct hr_split, run->rank_count);
    for (size_t i = 0; i < run->rank_count; i++) {
        const struct hr_run_rank *rank = &run->ranks[i];
        means[i] = hr_sum_splits(run, rank->threads, rank->thread_count);
        for (int part = 0; part < HR_PART_COUNT; part++)
            means[i].part_s[part] /= (double)rank->counted_threads;
    }
    struct hr_section *table =
        hr_add_table(document, "system_ranks", "Useful time by rank",
                     "Means over each rank's counted threads", run->rank_count);
    table->text_rows = TEXT_ROWS;
    table->data_only = run->rank_count == 1;
    table->abridging.as_bands = true;
    HR_ADD_COLUMN(table, "rank", run->ranks[row].row->rank, "Rank", HR_KIND_ID,
                  "Rank in MPI_COMM_WORLD", 0);
    add_part_columns(table, run, means);
}

static int more_kernel_time_first(const void *left, const void *right, void *parts) {
    double a = sum_of((struct hr_split *)parts + *(const uint32_t *)left, HR_FAULTS);
    double b = sum_of((struct hr_split *)parts + *(const uint32_t *)right, HR_FAULTS);
    return (a < b) - (a > b);
}

static void add_paths(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    struct hr_split *parts = hr_stays_of(run)->node_parts;
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t node = 0; node < tree->node_count; node++)
        if (sum_of(&parts[node], 0) > 0)
            g_array_append_val(nodes, node);
    g_array_sort_with_data(nodes, more_kernel_time_first, parts);
    struct hr_split splits[MOST_PATHS + 1] = {0};
    size_t named = 0;
    for (size_t i = 0; i < nodes->len; i++) {
        const struct hr_split *split = &parts[g_array_index(nodes, uint32_t, i)];
        size_t row = named < MOST_PATHS && sum_of(split, HR_FAULTS) > 0 ? named++ : named;
        for (int part = 0; part < HR_PART_COUNT; part++)
            splits[row].part_s[part] += split->part_s[part];
    }
    for (size_t row = 0; hr_why_no_looks(run) && row <= named; row++)
        splits[row].part_s[HR_IS_BLOCKED] = NAN;
    struct hr_section *table =
        hr_add_table(document, "system_paths", "Useful time by call path",
                     "Without callees. Paths with most outside their own instructions come first",
                     named + (named < nodes->len));
    table->text_rows = TEXT_ROWS;
    HR_ADD_COLUMN(
        table, "path",
        row < named
            ? hr_adopt_text(document, hr_call_path_text(tree, g_array_index(nodes, uint32_t, row)))
            : "(other paths)",
        "Call path", HR_KIND_TEXT, "From main or a thread's start routine", 0);
    HR_ADD_COLUMN(table, "function",
                  row < named ? tree->nodes[g_array_index(nodes, uint32_t, row)].routine->name
                              : NULL,
                  "Function", HR_KIND_TEXT, "Where the path ends", HR_DETAIL);
    add_part_columns(table, run, splits);
    HR_ADD_FIELD(table, hr_function_id_field,
                 row < named ? tree->nodes[g_array_index(nodes, uint32_t, row)].callee
                             : HR_NULL_INTEGER);
    hr_explain_null(table, "blocked_s", hr_why_no_looks(run));
    if (tree->missing)
        hr_add_note(table, "Not measured: %s", tree->missing);
}

/* A row of a table of stays. Without `sum`, it is blocked time that no look explains. */
struct stay_row {
    const struct hr_stay_sum *sum;
    const struct hr_stay *stay;
    struct hr_source_place place;
    double time_s;
};

static GArray *list_rows(const struct hr_run_model *run, const struct hr_groups *sums,
                         double unseen_s) {
    GArray *rows = g_array_new(false, false, sizeof(struct stay_row));
    struct stay_row unseen = {.time_s = unseen_s};
    for (size_t i = 0; i <= sums->rows->len; i++) {
        const struct hr_stay_sum *sum = i < sums->rows->len ? sums->rows->pdata[i] : NULL;
        if (unseen.time_s > 0 && (!sum || !sum->longest.counted || sum->time_s < unseen_s)) {
            g_array_append_val(rows, unseen);
            unseen.time_s = 0;
        }
        if (!sum)
            break;
        struct stay_row row = {sum, &sum->longest, hr_source_place_at(run, &sum->place),
                               sum->time_s};
        g_array_append_val(rows, row);
    }
    return rows;
}

static const char *place_text(const struct stay_row *row, struct hr_document *document) {
    if (!row->sum)
        return "(not found)";
    return row->place.function ? hr_adopt_text(document, hr_source_place_text(&row->place)) : NULL;
}

static void add_stay_columns(struct hr_section *table, const struct hr_run_model *run,
                             const struct stay_row *rows) {
    struct hr_document *document = table->document;
    double all_s = hr_thread_time_s(run);
    table->text_rows = TEXT_ROWS;
    HR_ADD_COLUMN(table, "call", rows[row].stay ? hr_call_name(rows[row].stay) : NULL, "Call",
                  HR_KIND_TEXT, "The system call", 0);
    HR_ADD_COLUMN(table, "time_s", rows[row].time_s, "Time", HR_KIND_SECONDS, "Summed over threads",
                  HR_ESTIMATE);
    HR_ADD_COLUMN(table, "share",
                  !rows[row].stay || rows[row].stay->counted ? rows[row].time_s / all_s : NAN,
                  "Share", HR_KIND_SHARE, "Of the time of all counted threads", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "place", place_text(&rows[row], document), "From", HR_KIND_TEXT,
                  "The nearest place in user code", 0);
    HR_ADD_COLUMN(table, "file",
                  rows[row].stay && rows[row].stay->name ? hr_file_path_text(rows[row].stay->name)
                                                         : NULL,
                  "File", HR_KIND_TEXT, "What the call works on", 0);
    HR_ADD_COLUMN(table, "function", rows[row].place.function, "Function", HR_KIND_TEXT,
                  "The nearest in user code", HR_DETAIL);
    HR_ADD_FIELD(
        table, hr_function_id_field,
        hr_function_id(hr_catalogue_of(run), rows[row].sum ? rows[row].sum->place.user : NULL));
    HR_ADD_COLUMN(table, "source_file", rows[row].place.file, "Source", HR_KIND_TEXT,
                  "Its source file", HR_DETAIL);
    HR_ADD_COLUMN(table, "line", hr_positive(rows[row].place.line), "Line", HR_KIND_ID,
                  "Its source line", HR_DETAIL);
    HR_ADD_COLUMN(table, "path",
                  rows[row].sum
                      ? hr_adopt_text(document, hr_call_path_text(hr_call_tree_of(run),
                                                                  rows[row].sum->place.node))
                      : NULL,
                  "Call path", HR_KIND_TEXT, "The one with most of this time", HR_DETAIL);
    HR_ADD_COLUMN(table, "ranks", rows[row].sum ? rows[row].sum->peak.ranks : HR_NULL_INTEGER,
                  "Ranks", HR_KIND_COUNT, "Ranks that were seen in it",
                  run->rank_count > 1 ? HR_OPTIONAL : HR_DETAIL);
    HR_ADD_COLUMN(table, "samples", rows[row].sum ? rows[row].sum->samples : 0, "Samples",
                  HR_KIND_COUNT, "What the time rests on", HR_DETAIL);
    bool all_count = table->row_count == 0 || !rows[table->row_count - 1].stay ||
                     rows[table->row_count - 1].stay->counted;
    HR_ADD_COLUMN(table, "counted", !rows[row].stay || rows[row].stay->counted, "Counted",
                  HR_KIND_FLAG,
                  "Whether these threads enter the efficiencies. The others come last",
                  all_count ? HR_DETAIL : HR_OPTIONAL);
}

static void add_blocked(const struct hr_run_model *run, struct hr_document *document) {
    static const double ROUNDING_S = 1e-6;
    double unseen_s = 0;
    for (size_t i = 0; i < run->thread_count; i++)
        unseen_s += run->threads[i].counted ? hr_stays_of(run)->unseen_s[i] : 0;
    unseen_s = unseen_s > ROUNDING_S ? unseen_s : 0;
    g_autoptr(GArray) list = list_rows(run, hr_blocked_sums_of(run), unseen_s);
    const struct stay_row *rows = (void *)list->data;
    struct hr_section *table = hr_add_table(document, "blocked", "Blocked time",
                                            "By system call, file and caller", list->len);
    add_stay_columns(table, run, rows);
    bool all_useful = true;
    for (size_t i = 0; i < list->len; i++)
        all_useful &= !rows[i].stay || rows[i].stay->row.state == HR_USEFUL;
    HR_ADD_COLUMN(table, "state",
                  hr_state_names[rows[row].stay ? rows[row].stay->row.state : HR_USEFUL],
                  "Counts as", HR_KIND_TEXT, "useful, lock or mpi", all_useful ? HR_DETAIL : 0);
    const char *reason = hr_why_no_looks(run);
    hr_explain_null(table, "call",
                    reason ? reason
                           : "these waits were too brief or too rare for a look to find them.");
    if (reason) {
        hr_explain_null(table, "function", reason);
        hr_add_note(table, "Where threads were blocked was not measured: %s", reason);
    }
}

static void add_system_calls(const struct hr_run_model *run, struct hr_document *document) {
    g_autoptr(GArray) list = list_rows(run, hr_system_call_sums_of(run), 0);
    struct hr_section *table = hr_add_table(document, "system_calls", "CPU time in system calls",
                                            "In useful time, by call, file and caller", list->len);
    add_stay_columns(table, run, (void *)list->data);
    hr_explain_null(table, "call", "the code before the call does not show its number.");
}

void hr_view_system(const struct hr_run_model *run, struct hr_document *document) {
    add_parts(run, document);
    add_totals(run, document);
    add_ranks(run, document);
    add_blocked(run, document);
    add_system_calls(run, document);
    hr_add_files(run, document);
    add_paths(run, document);
}
