/* The call tree: from the top down, and from a function up to its callers. */
#include "postproc/analysis/paths/branches.h"
#include "postproc/analysis/paths/inclusive.h"
#include "postproc/analysis/paths/names.h"
#include "postproc/analysis/run/free_cores.h"
#include "postproc/util/names.h"
#include "postproc/util/namesakes.h"
#include "postproc/util/paths.h"
#include "postproc/views/function_id.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/path_figures.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { MOST_PATHS = 5000, MOST_LINES = 60, TOP_FUNCTIONS = 3, EASY_DEPTH = 8 };
static const double NOTICEABLE = 0.01;

/* What the user chose to see of the tree. */
struct scope {
    const struct hr_run_model *run;
    const struct hr_view_options *options;
    const struct hr_call_tree *tree;
    const struct hr_node_time *times;
    const char *of_whom; /* For titles. */
};

static const struct hr_call_time *whole(const struct scope *scope) {
    return &scope->times[HR_CALL_ROOT].inclusive;
}

static struct hr_pruning for_reading(const struct scope *scope) {
    return scope->options->every_path ? (struct hr_pruning){MOST_PATHS, 0, false}
                                      : (struct hr_pruning){MOST_LINES, NOTICEABLE, true};
}

static bool is_only_child(const GArray *list, guint row) {
    const struct hr_branch *branches = (void *)list->data;
    if (row == 0 || branches[row - 1].depth >= branches[row].depth)
        return false;
    guint next = row + 1;
    while (next < list->len && branches[next].depth > branches[row].depth)
        next++;
    return next == list->len || branches[next].depth < branches[row].depth;
}

/* An OpenMP body need not repeat the name of the function that it stands under. */
static const char *name_under(const struct hr_routine *routine, const struct hr_routine *above) {
    bool is_its_body = above && hr_body_label(routine) && strcmp(routine->parent, above->name) == 0;
    return is_its_body ? hr_body_label(routine) : routine->name;
}

/* A deep tree would leave no room for names, so there an only child stands right under its parent.
 */
static void add_indented_names(struct hr_section *table, const struct scope *scope,
                               const GArray *list, const char *help) {
    const struct hr_branch *branches = (void *)list->data;
    int32_t deepest = 0;
    for (guint i = 0; i < list->len; i++)
        deepest = MAX(deepest, branches[i].depth);
    g_autofree int32_t *indents = g_new0(int32_t, list->len);
    g_autofree int32_t *indent_at_depth = g_new0(int32_t, deepest + 1);
    g_autofree const struct hr_routine **routine_at_depth =
        g_new0(const struct hr_routine *, deepest + 1);
    g_autofree const char **whole_names = g_new0(const char *, list->len);
    g_auto(GStrv) names = g_new0(char *, list->len + 1);
    g_autofree bool *follows = g_new0(bool, list->len);
    bool is_brief = !scope->options->every_path;
    for (guint i = 0; i < list->len; i++) {
        int32_t depth = branches[i].depth;
        follows[i] = deepest > EASY_DEPTH && is_only_child(list, i);
        indents[i] = indent_at_depth[depth] = depth ? indent_at_depth[depth - 1] + !follows[i] : 0;
        const struct hr_routine *routine = branches[i].node->routine;
        routine_at_depth[depth] = routine;
        whole_names[i] =
            name_under(routine, is_brief && depth ? routine_at_depth[depth - 1] : NULL);
        names[i] = is_brief ? hr_brief_name(whole_names[i]) : g_strdup(whole_names[i]);
    }
    hr_mark_namesakes(names, whole_names, list->len);
    HR_ADD_COLUMN(table, "name",
                  hr_printed(table->document, "%s%s", follows[row] ? "↳ " : "", names[row]),
                  "Function", HR_KIND_TEXT, help, 0);
    HR_ADD_COLUMN(table, "depth", indents[row], "Depth", HR_KIND_DEPTH, "Its level in the tree", 0);
}

static const char *module_of(const struct hr_branch *branch) {
    const struct hr_library *library = branch->node->routine->library;
    return branch->node->kind == HR_CALLEE_CODE && *library->path ? library->name : NULL;
}

static void add_module(struct hr_section *table, const struct hr_branch *branches) {
    HR_ADD_COLUMN(table, "module", module_of(&branches[row]), "Module", HR_KIND_TEXT,
                  "The executable or library that holds it", HR_OPTIONAL);
    HR_ADD_FIELD(table, hr_function_id_field, branches[row].node->callee);
}

/* Text leaves out a kind of time that the run hardly has. */
static unsigned shown_if_noticeable(const struct scope *scope, double time_s) {
    return time_s >= 0.1 * NOTICEABLE * hr_call_weight_s(whole(scope)) ? 0 : HR_DETAIL;
}

static void add_times(struct hr_section *table, const struct scope *scope,
                      const struct hr_branch *branches) {
    const struct hr_call_time *all = whole(scope);
    bool is_sampled = !isnan(scope->tree->complete);
    HR_ADD_COLUMN(table, "inclusive_s", is_sampled ? branches[row].time.inclusive.cpu_s : NAN,
                  "CPU time", HR_KIND_SECONDS, "Sampled, with callees, summed over threads", 0);
    HR_ADD_COLUMN(table, "inclusive_mpi_s", branches[row].time.inclusive.mpi_s, "In MPI",
                  HR_KIND_SECONDS, "Time in the MPI calls beneath it, summed over ranks",
                  shown_if_noticeable(scope, all->mpi_s));
    HR_ADD_COLUMN(table, "inclusive_blocked_s",
                  is_sampled ? branches[row].time.inclusive.blocked_s : NAN, "Blocked",
                  HR_KIND_SECONDS,
                  HR_OUTSIDE_MPI(scope->tree->run, "Sampled time off the CPU", ", with callees"),
                  shown_if_noticeable(scope, all->blocked_s));
}

static void add_shares(struct hr_section *table, const struct scope *scope,
                       const struct hr_branch *branches) {
    double all_s = whole(scope)->cpu_s;
    HR_ADD_COLUMN(table, "inclusive_coverage", branches[row].time.inclusive.cpu_s / all_s,
                  "With callees", HR_KIND_SHARE, "Its share of the sampled CPU time, with callees",
                  HR_BAR);
    HR_ADD_COLUMN(table, "coverage", branches[row].time.self.cpu_s / all_s, "Self", HR_KIND_SHARE,
                  "The same without callees", 0);
    if (all_s == 0) {
        hr_explain_null(table, "inclusive_coverage", hr_why_no_samples(scope->run));
        hr_explain_null(table, "coverage", hr_why_no_samples(scope->run));
    }
}

static uint32_t index_of(const struct scope *scope, const struct hr_branch *branch) {
    return (uint32_t)(branch->node - scope->tree->nodes);
}

/* Under a chosen function, a branch may stand for several paths, which have no worth together. */
static void add_worth(struct hr_section *table, const struct scope *scope, const GArray *list,
                      bool is_merged) {
    g_autofree struct hr_worth *worths = g_new(struct hr_worth, list->len);
    const struct hr_branch *branches = (void *)list->data;
    for (guint i = 0; i < list->len; i++) {
        uint32_t node = index_of(scope, &branches[i]);
        bool is_one_path = hr_call_weight_s(&branches[i].time.inclusive) ==
                           hr_call_weight_s(&scope->times[node].inclusive);
        if (is_merged && branches[i].depth == 0)
            worths[i] = hr_worth_of_callee(scope->run, branches[i].node->callee);
        else
            worths[i] =
                is_one_path ? hr_worth_of_node(scope->run, node) : (struct hr_worth){NAN, NAN, NAN};
    }
    hr_add_worth_columns(table, scope->run, worths);
}

static void say_how_complete(struct hr_section *table, const struct hr_call_tree *tree) {
    const struct hr_call_time *all = &tree->times[HR_CALL_ROOT].inclusive;
    if (!isnan(tree->complete))
        hr_add_note(table, "%s of the run's sampled CPU time has a complete path.",
                    hr_show(HR_KIND_SHARE, tree->complete).text);
    if ((1 - tree->complete_blocked) * all->blocked_s > NOTICEABLE * hr_call_weight_s(all))
        hr_add_note(table, "So has %s of its blocked time.",
                    hr_show(HR_KIND_SHARE, tree->complete_blocked).text);
}

static void say_if_nameless(struct hr_section *table, const struct scope *scope,
                            const GArray *list) {
    for (guint i = 0; i < list->len; i++) {
        const struct hr_call_node *node = g_array_index(list, struct hr_branch, i).node;
        bool is_compiled = *node->routine->library->path == '/' &&
                           !hr_is_python_file(node->routine->library->name);
        if (hr_is_user_node(node) && is_compiled &&
            hr_callee_at(&scope->tree->callees, node->callee)->nameless) {
            hr_add_note(table,
                        "%s+0x… is a function without a symbol. For names, run a build that is "
                        "not stripped, or install its debug symbols.",
                        node->routine->library->name);
            return;
        }
    }
}

static void add_notes(struct hr_section *table, const struct scope *scope, const GArray *list) {
    const char *why = hr_why_no_worth(scope->run);
    if (scope->tree->missing) {
        hr_add_note(table, "No call paths: %s", scope->tree->missing);
        return;
    }
    if (hr_row_count(table) == 0) {
        hr_add_note(table, "No path has any time there.");
        return;
    }
    say_how_complete(table, scope->tree);
    say_if_nameless(table, scope, list);
    if (hr_run_note(scope->run, "paths"))
        hr_add_note(table, "%s", hr_run_note(scope->run, "paths"));
    if (why)
        hr_add_note(table, "No worth is given: %s", why);
    else
        hr_add_note(
            table, "Worth is the speedup of the whole job if that call cost nothing on any rank%s.",
            hr_on_free_cores(scope->run) != scope->run ? ", and no thread waited for a core" : "");
    if (!scope->options->every_path)
        hr_add_note(table, "--all adds paths under 1%% and the insides of libraries. --function "
                           "NAME shows a function's callers, and --rank N one rank.");
}

static void add_tree(const struct scope *scope, struct hr_document *document) {
    const bool *chosen = scope->options->chosen_functions;
    g_autoptr(GArray) list =
        chosen ? hr_callees_beneath(scope->tree, scope->times, chosen, for_reading(scope))
               : hr_top_down(scope->tree, scope->times, for_reading(scope));
    const struct hr_branch *branches = (void *)list->data;
    struct hr_section *table = hr_add_table(
        document, "call_tree",
        hr_printed(document, "%s%s", chosen ? "What it calls" : "Call tree", scope->of_whom),
        "The main paths, each function above those that it calls", list->len);
    table->text_only = true;
    add_indented_names(table, scope, list, "Called by the one that it stands under");
    add_shares(table, scope, branches);
    add_times(table, scope, branches);
    hr_flag_column(table, "inclusive_s", HR_OPTIONAL);
    add_worth(table, scope, list, chosen);
    add_module(table, branches);
    add_notes(table, scope, list);
}

/* Once a caller has only one chain of callers left, the tree has told that already. */
static void drop_plain_chains(GArray *list) {
    struct hr_branch *branches = (void *)list->data;
    g_autofree bool *is_plain = g_new0(bool, list->len + 1);
    for (guint i = list->len; i-- > 0;) {
        bool is_leaf = i + 1 == list->len || branches[i + 1].depth <= branches[i].depth;
        is_plain[i] = is_only_child(list, i) && (is_leaf || is_plain[i + 1]);
    }
    guint kept = 0;
    for (guint i = 0; i < list->len; i++) {
        if (branches[i].depth == 0 && is_plain[i + 1])
            continue;
        if (!is_plain[i])
            branches[kept++] = branches[i];
    }
    g_array_set_size(list, kept);
}

static void add_callers(const struct scope *scope, struct hr_document *document) {
    const bool *chosen = scope->options->chosen_functions;
    g_autofree bool *top =
        chosen ? NULL
               : hr_top_shared_functions(scope->tree, scope->times, TOP_FUNCTIONS, 5 * NOTICEABLE);
    struct hr_pruning pruning = for_reading(scope);
    pruning.least_share *= chosen ? 1 : 3;
    g_autoptr(GArray) list =
        hr_callers_beneath(scope->tree, scope->times, chosen ? chosen : top, pruning);
    if (!chosen)
        drop_plain_chains(list);
    const struct hr_branch *branches = (void *)list->data;
    struct hr_section *table = hr_add_table(
        document, "callers",
        hr_printed(document, "%s%s", chosen ? "Its callers" : "Callers of the top functions",
                   scope->of_whom),
        "Each function above those that call it, with its time on those paths", list->len);
    table->missing = scope->tree->missing;
    if (scope->options->is_for_people) {
        add_indented_names(table, scope, list, "It calls the one that it stands under");
    } else {
        HR_ADD_COLUMN(table, "name", branches[row].node->routine->name, "Function", HR_KIND_TEXT,
                      "It calls the last row before it that is one level less deep", 0);
        HR_ADD_COLUMN(table, "depth", branches[row].depth, "Depth", HR_KIND_DEPTH,
                      "Its level in the tree", 0);
    }
    HR_ADD_COLUMN(table, "share", branches[row].of_top, "Share", HR_KIND_SHARE,
                  "The part of the function's time, with callees, that comes this way", HR_BAR);
    add_times(table, scope, branches);
    add_module(table, branches);
}

static void add_paths(const struct scope *scope, struct hr_document *document) {
    const struct hr_call_tree *tree = scope->tree;
    g_autoptr(GArray) list =
        hr_top_down(tree, scope->times, (struct hr_pruning){MOST_PATHS, 0, false});
    const struct hr_branch *branches = (void *)list->data;
    struct hr_section *table =
        hr_add_table(document, "call_paths", hr_printed(document, "Call paths%s", scope->of_whom),
                     "Every path, each before those that continue it", list->len);
    table->data_only = true;
    HR_ADD_COLUMN(table, "name", branches[row].node->routine->name, "Function", HR_KIND_TEXT,
                  "Where the path ends", 0);
    HR_ADD_COLUMN(table, "depth", branches[row].depth, "Depth", HR_KIND_DEPTH,
                  "The number of its callers", 0);
    HR_ADD_COLUMN(table, "path",
                  hr_adopt_text(document, hr_call_path_text(tree, index_of(scope, &branches[row]))),
                  "Path", HR_KIND_TEXT, "Its functions from the outermost in, joined by ;",
                  HR_DETAIL);
    add_shares(table, scope, branches);
    HR_ADD_COLUMN(table, "self_s", isnan(tree->complete) ? NAN : branches[row].time.self.cpu_s,
                  "Own time", HR_KIND_SECONDS, "Sampled CPU time without callees", HR_DETAIL);
    add_times(table, scope, branches);
    add_worth(table, scope, list, false);
    add_module(table, branches);
    if (list->len == MOST_PATHS)
        hr_add_note(table,
                    "Only the %d paths with most time are listed. The others count in their "
                    "callers' inclusive times.",
                    MOST_PATHS);
    table->missing = tree->missing;
    if (tree->missing)
        hr_add_note(table, "No call paths: %s", tree->missing);
}

static void add_totals(const struct scope *scope, struct hr_document *document) {
    const struct hr_call_tree *tree = scope->tree;
    struct hr_section *record =
        hr_add_record(document, "unwinding", "Unwinding", "What the call paths rest on");
    record->data_only = true;
    HR_ADD_COLUMN(record, "complete_paths", tree->complete, "Complete paths", HR_KIND_SHARE,
                  "Share of the sampled CPU time whose path starts at main or a thread's start", 0);
    hr_explain_null(record, NULL, tree->missing ? tree->missing : hr_why_no_samples(scope->run));
    HR_ADD_COLUMN(record, "complete_blocked_paths", tree->complete_blocked, "Of blocked time",
                  HR_KIND_SHARE, "The same share of the sampled time off the CPU", 0);
    hr_explain_null(record, NULL, tree->missing);
}

void hr_view_calls(const struct hr_run_model *run, const struct hr_view_options *options,
                   struct hr_document *document) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    const struct hr_run_rank *rank = options->only_rank;
    g_autofree struct hr_node_time *own_times = rank ? hr_node_times(tree, rank) : NULL;
    struct scope scope = {run, options, tree, rank ? own_times : tree->times,
                          rank ? hr_printed(document, " on rank %d", rank->row->rank) : ""};
    if (options->chosen_functions)
        add_callers(&scope, document);
    add_tree(&scope, document);
    if (!options->chosen_functions)
        add_callers(&scope, document);
    add_paths(&scope, document);
    add_totals(&scope, document);
}
