/* What was compared, and whether anything got slower. */
#include "postproc/analysis/sets/inlining.h"
#include "postproc/util/words.h"
#include "postproc/views/compare/views.h"
#include "postproc/views/side_by_side.h"

#include <math.h>

enum { MOST_NAMED_DOUBTS = 5 };
/* Of the time on its side. */
#define LEAST_NAMED_NEW_FUNCTION 0.05

/* The function that grew most among those that are slower or new, or else among all that explain
 * much of a longer run. NULL if there is none. */
static const struct hr_difference *culprit(const struct hr_comparison *comparison,
                                           const struct hr_difference *elapsed) {
    const struct hr_difference *worst = NULL, *end = hr_group_end(comparison, elapsed);
    double most_s = 0;
    bool is_proven = false;
    for (const struct hr_difference *row = elapsed + 1; row < end; row++) {
        if (row->part->kind != HR_FUNCTION || row->part->is_waiting)
            continue;
        double grown_s = row->change.difference;
        bool explains = elapsed->is_regression && hr_same_layout(row->benchmark, row->side) &&
                        grown_s > elapsed->change.difference / 3;
        bool proven =
            row->is_regression || (explains && row->outcome == HR_NEW && row->beyond_noise);
        if ((proven || explains) &&
            (proven > is_proven || (proven == is_proven && grown_s > most_s))) {
            worst = row;
            most_s = grown_s;
            is_proven = proven;
        }
    }
    return worst;
}

void hr_append_change(GString *text, const struct hr_difference *row) {
    g_autofree char *variability = hr_variability_text(row);
    struct hr_shown before = hr_show(HR_KIND_SECONDS, row->before_s);
    struct hr_shown after = hr_show(HR_KIND_SECONDS, row->after_s);
    if (row->before_s == 0)
        g_string_append_printf(text, "is new and takes %s", after.text);
    else if (row->after_s == 0)
        g_string_append_printf(text, "is gone, and took %s", before.text);
    else
        g_string_append_printf(text, "takes %s %s, %s instead of %s%s%s",
                               hr_show(HR_KIND_SHARE, fabs(row->change.relative)).text,
                               row->change.relative > 0 ? "longer" : "less", after.text,
                               before.text, variability ? ", which is " : "",
                               variability ? variability : "");
}

/* NULL if nothing in the group is a regression. */
static char *describe_group(const struct hr_comparison *comparison,
                            const struct hr_difference *elapsed) {
    const struct hr_difference *blamed = culprit(comparison, elapsed);
    for (const struct hr_difference *row = elapsed + 1;
         !blamed && row < hr_group_end(comparison, elapsed); row++)
        blamed = row->is_regression ? row : NULL;
    if (!blamed && !elapsed->is_regression)
        return NULL;
    GString *text = g_string_new("");
    g_string_printf(text, "Regression in %s, %s:", comparison->runs[elapsed->side],
                    elapsed->benchmark->name);
    if (elapsed->is_regression) {
        g_string_append(text, " the run ");
        hr_append_change(text, elapsed);
        g_string_append(text, blamed ? (blamed->beyond_noise ? ". To blame:" : ". Likely to blame:")
                                     : ". No function's own CPU time explains it");
    }
    if (blamed) {
        g_string_append_printf(text, " %s ", blamed->part->name);
        hr_append_change(text, blamed);
    }
    g_string_append_c(text, '.');
    return g_string_free(text, false);
}

GPtrArray *hr_describe_regressions(const struct hr_comparison *comparison, size_t only_side) {
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        const struct hr_benchmark *benchmark = comparison->benchmarks->pdata[i];
        for (size_t side = 1; side < comparison->side_count; side++)
            if ((!only_side || side == only_side) && hr_newly_fails(benchmark, side)) {
                g_autofree char *failure = hr_describe_failure(benchmark, side);
                g_ptr_array_add(sentences,
                                g_strdup_printf("Regression in %s, %s: %s.", comparison->runs[side],
                                                benchmark->name, failure));
            }
    }
    for (const struct hr_difference *group = hr_differences_begin(comparison);
         group < hr_differences_end(comparison); group = hr_group_end(comparison, group)) {
        char *sentence =
            !only_side || group->side == only_side ? describe_group(comparison, group) : NULL;
        if (sentence)
            g_ptr_array_add(sentences, sentence);
    }
    return sentences;
}

static char *describe_doubt(const struct hr_comparison *comparison,
                            const struct hr_difference *row) {
    GString *text = g_string_new("");
    g_string_printf(text, "Cannot tell whether %s changed in %s: ", row->benchmark->name,
                    comparison->runs[row->side]);
    if (fabs(row->change.relative) > comparison->threshold)
        g_string_append_printf(text, "it takes %s %s, but ",
                               hr_show(HR_KIND_SHARE, fabs(row->change.relative)).text,
                               row->change.relative > 0 ? "longer" : "less");
    g_string_append_printf(
        text, "noise could make a difference of %s. ",
        hr_show(HR_KIND_SHARE, hr_noise_limit(&row->change, row->level) / row->before_s).text);
    size_t runs = hr_runs_needed(row, comparison->threshold);
    struct hr_shown size =
        hr_show(HR_KIND_SHARE, hr_change_in_question(row, comparison->threshold));
    if (runs)
        g_string_append_printf(
            text, "About %s (%zu on each side in all) would show a true change of %s.",
            hr_show_count(runs - MIN(row->change.runs[0], row->change.runs[1]), "more run").text,
            runs, size.text);
    else
        g_string_append_printf(
            text,
            "Even %s on each side would not show a change of %s: measure on a quieter machine.",
            hr_show_count(HR_MOST_RUNS_TO_TELL, "run").text, size.text);
    return g_string_free(text, false);
}

void hr_list_doubts(const struct hr_comparison *comparison, size_t side, GPtrArray *sentences) {
    size_t count = 0;
    for (const struct hr_difference *group = hr_differences_begin(comparison);
         group < hr_differences_end(comparison); group = hr_group_end(comparison, group))
        if (group->side == side && group->outcome == HR_UNDECIDED && ++count <= MOST_NAMED_DOUBTS)
            g_ptr_array_add(sentences, describe_doubt(comparison, group));
    if (count > MOST_NAMED_DOUBTS)
        g_ptr_array_add(
            sentences,
            g_strdup_printf("Nor can the runs tell for %s.",
                            hr_show_count(count - MOST_NAMED_DOUBTS, "more benchmark").text));
}

static void name_new_function(struct hr_section *table, const struct hr_comparison *comparison,
                              size_t side, const struct hr_difference *blamed) {
    const struct hr_difference *largest = NULL;
    for (const struct hr_difference *row = hr_differences_begin(comparison);
         row < hr_differences_end(comparison); row++)
        if (row->side == side && row->outcome == HR_NEW && row->part->kind == HR_FUNCTION &&
            !row->part->is_waiting && row->coverage >= LEAST_NAMED_NEW_FUNCTION &&
            (!largest || row->after_s > largest->after_s))
            largest = row;
    if (largest && largest != blamed)
        hr_add_note(table, "The largest new function in %s is %s, with %s in %s.",
                    comparison->runs[side], largest->part->name,
                    hr_show(HR_KIND_SECONDS, largest->after_s).text, largest->benchmark->name);
}

/* One side against the first, for which only `name`, `profiles` and `failing` are set. */
struct tally {
    const char *name, *verdict;
    size_t profiles, benchmarks, judged, faster, undecided, failing, missing;
    double speedup;
    const struct hr_difference *blamed;
};

static void judge_side(const struct hr_comparison *comparison, size_t side, struct tally *tally) {
    double logarithms = 0;
    for (const struct hr_difference *group = hr_differences_begin(comparison);
         group < hr_differences_end(comparison); group = hr_group_end(comparison, group)) {
        if (group->side != side)
            continue;
        tally->benchmarks++;
        logarithms += log(group->before_s / group->after_s);
        tally->judged += group->outcome != HR_NO_VERDICT;
        tally->faster += group->outcome == HR_FASTER;
        tally->undecided += group->outcome == HR_UNDECIDED;
        const struct hr_difference *blamed = culprit(comparison, group);
        if (blamed &&
            (!tally->blamed || blamed->change.difference > tally->blamed->change.difference))
            tally->blamed = blamed;
    }
    g_autoptr(GPtrArray) regressions = hr_describe_regressions(comparison, side);
    tally->speedup = exp(logarithms / (double)tally->benchmarks);
    tally->verdict = regressions->len ? "regression"
                     /* One benchmark's gain does not speak for a suite that seems slower. */
                     : tally->faster && (tally->speedup > 1 || !tally->undecided) ? "faster"
                     : tally->undecided                                           ? "cannot tell"
                     : tally->judged                                              ? "no change"
                                                                                  : "no verdict";
}

static struct tally tally_side(const struct hr_comparison *comparison, size_t side) {
    struct tally tally = {.speedup = NAN};
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        const struct hr_benchmark *benchmark = comparison->benchmarks->pdata[i];
        tally.profiles += benchmark->repeats[side]->len;
        tally.failing += benchmark->failures[side]->len > 0;
        tally.missing += hr_is_missing(benchmark, side);
        if (!tally.name && tally.profiles)
            tally.name = ((const struct hr_digest *)benchmark->repeats[side]->pdata[0])->name;
    }
    if (side > 0)
        judge_side(comparison, side, &tally);
    return tally;
}

/* Whether the first side and this one each have a benchmark that the other lacks, and no more. */
static bool has_one_benchmark_each(const struct hr_comparison *comparison, size_t side) {
    if (comparison->benchmarks->len != 2)
        return false;
    const struct hr_benchmark *a = comparison->benchmarks->pdata[0];
    const struct hr_benchmark *b = comparison->benchmarks->pdata[1];
    return (hr_is_missing(a, side) && !hr_attempts(b, 0)) ||
           (hr_is_missing(b, side) && !hr_attempts(a, 0));
}

static void explain_verdict(struct hr_section *table, const struct hr_comparison *comparison,
                            size_t side, struct tally tally) {
    const char *run = comparison->runs[side];
    g_autoptr(GPtrArray) sentences = hr_describe_regressions(comparison, side);
    bool has_regression = sentences->len > 0;
    hr_list_doubts(comparison, side, sentences);
    if (!tally.benchmarks)
        g_ptr_array_add(sentences,
                        g_strdup_printf("No benchmark succeeded in both r0 and %s.%s", run,
                                        has_one_benchmark_each(comparison, side)
                                            ? " If theirs are the same one, give --match."
                                            : ""));
    else if (!has_regression && tally.judged && !tally.undecided)
        g_ptr_array_add(
            sentences,
            g_strdup_printf("Nothing %sin %s is slower by more than both the noise and %g%%.",
                            tally.benchmarks < comparison->benchmarks->len ? "that was compared "
                                                                           : "",
                            run, 100 * comparison->threshold));
    hr_list_absences(comparison, side, sentences);
    hr_list_mismatches(comparison, side, sentences);
    for (guint i = 0; i < sentences->len; i++)
        hr_add_note(table, "%s", (const char *)sentences->pdata[i]);
    hr_name_changed_settings(table, comparison, side);
    name_new_function(table, comparison, side, tally.blamed);
    hr_name_changed_paths(table, comparison, side);
    hr_name_unseen_changes(table, comparison, side);
    if (tally.judged < tally.benchmarks)
        hr_add_note(table,
                    "One run on each side gives differences but no verdict: for %s, compare "
                    "folders of repeats, such as 5 a side.",
                    run);
    if (comparison->benchmarks->len > 1 && tally.benchmarks)
        hr_add_note(table, "The geometric mean of the speedup of %s is %s, over %s.", run,
                    hr_show(HR_KIND_SPEEDUP, tally.speedup).text,
                    hr_show_count(tally.benchmarks, "benchmark").text);
}

static void add_runs(const struct hr_comparison *comparison, struct hr_document *document) {
    g_autofree struct tally *tallies = g_new0(struct tally, comparison->side_count);
    bool any_failing = false, any_missing = false;
    for (size_t side = 0; side < comparison->side_count; side++) {
        tallies[side] = tally_side(comparison, side);
        any_failing |= tallies[side].failing > 0;
        any_missing |= tallies[side].missing > 0;
    }
    struct hr_section *table = hr_add_table(document, "runs", "Compared runs",
                                            "Each is set against r0", comparison->side_count);
    HR_ADD_FIELD(table, hr_side_field, comparison->runs[row]);
    HR_ADD_COLUMN(table, "path", comparison->paths[row], "Path", HR_KIND_TEXT,
                  "The profile or folder", 0);
    HR_ADD_COLUMN(table, "name", hr_known_text(tallies[row].name), "Name", HR_KIND_TEXT,
                  "From HEADROOM_NAME, of its first run", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "profiles", tallies[row].profiles, "Profiles", HR_KIND_COUNT,
                  "Runs that succeeded", 0);
    HR_ADD_COLUMN(
        table, "speedup", tallies[row].speedup, "Speedup", HR_KIND_SPEEDUP,
        "Elapsed time of r0 over its own. For a suite, the geometric mean over benchmarks", 0);
    HR_ADD_COLUMN(table, "benchmarks", row > 0 ? (double)tallies[row].benchmarks : NAN,
                  "Benchmarks", HR_KIND_COUNT, "Those that succeeded both here and in r0",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "verdict", tallies[row].verdict, "Verdict", HR_KIND_TEXT,
                  "regression, faster, no change, cannot tell, or no verdict", 0);
    HR_ADD_COLUMN(table, "blame", tallies[row].blamed ? tallies[row].blamed->part->name : NULL,
                  "To blame", HR_KIND_TEXT, "The function that adds most to a regression", 0);
    HR_ADD_COLUMN(table, "failing", tallies[row].failing, "Failing", HR_KIND_COUNT,
                  "Benchmarks of which some run failed", any_failing ? 0 : HR_DETAIL);
    HR_ADD_COLUMN(table, "missing", tallies[row].missing, "Missing", HR_KIND_COUNT,
                  "Benchmarks of r0 that it does not have", any_missing ? 0 : HR_DETAIL);
    for (size_t side = 1; side < comparison->side_count; side++)
        explain_verdict(table, comparison, side, tallies[side]);
    if (hr_has_merged_inlining(comparison->benchmarks))
        hr_add_note(table, "Inlined functions count for their callers here, as under --no-inlined "
                           "or beside a profile that does not tell them apart.");
}

void hr_compare_verdict(const void *comparison, struct hr_document *document) {
    add_runs(comparison, document);
    hr_add_statuses(comparison, document);
    hr_add_settings(comparison, document);
}
