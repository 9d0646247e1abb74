#include "postproc/analysis/sets/comparison.h"

#include "postproc/analysis/sets/path_changes.h"

#include <math.h>

/* In single runs, so many samples on one side and none on the other are three times the noise. */
enum { LEAST_SAMPLES_OF_NEW = 9 };

static void add_elapsed(GArray *differences, const struct hr_benchmark *benchmark, size_t side) {
    struct hr_series before = hr_run_series(benchmark->repeats[0], HR_RUN_ELAPSED_S);
    struct hr_series after = hr_run_series(benchmark->repeats[side], HR_RUN_ELAPSED_S);
    struct hr_difference difference = {.benchmark = benchmark,
                                       .side = side,
                                       .before_s = before.mean,
                                       .after_s = after.mean,
                                       .coverage = 1,
                                       .change = hr_change_between(&before, &after, 0)};
    g_array_append_val(differences, difference);
}

static double sample_s(GPtrArray *const pair[2], const struct hr_program_part *part) {
    double longest_s = 0;
    for (int i = 0; i < 2; i++)
        longest_s = fmax(longest_s, hr_part_sample_s(pair[i], part));
    return longest_s;
}

struct hr_difference hr_difference_of(const struct hr_benchmark *benchmark, size_t side,
                                      const struct hr_program_part *part) {
    GPtrArray *pair[2] = {benchmark->repeats[0], benchmark->repeats[side]};
    struct hr_series before = hr_part_series(pair[0], part, HR_PART_CPU_S);
    struct hr_series after = hr_part_series(pair[1], part, HR_PART_CPU_S);
    double quantum_s = sample_s(pair, part);
    return (struct hr_difference){.benchmark = benchmark,
                                  .side = side,
                                  .part = part,
                                  .before_s = hr_series_mean(&before),
                                  .after_s = hr_series_mean(&after),
                                  .coverage = fmax(hr_part_mean(pair[0], part, HR_PART_COVERAGE),
                                                   hr_part_mean(pair[1], part, HR_PART_COVERAGE)),
                                  .sample_s = quantum_s,
                                  .change = hr_change_between(&before, &after, quantum_s)};
}

static void add_parts(GArray *differences, const struct hr_benchmark *benchmark, size_t side,
                      enum hr_part_kind kind) {
    GPtrArray *pair[2] = {benchmark->repeats[0], benchmark->repeats[side]};
    g_autoptr(GPtrArray) parts = hr_list_parts(pair, 2, kind);
    for (guint i = 0; i < parts->len; i++) {
        struct hr_difference difference = hr_difference_of(benchmark, side, parts->pdata[i]);
        if (kind == HR_PROGRAM || (difference.coverage >= HR_LEAST_TESTED_COVERAGE &&
                                   !isnan(difference.change.difference)))
            g_array_append_val(differences, difference);
    }
}

/* More threads may well take more CPU time, and a whole program's includes that of waiting. */
static bool can_be_regression(const struct hr_difference *row) {
    return !row->part || (row->part->kind != HR_PROGRAM && !row->part->is_waiting &&
                          hr_same_layout(row->benchmark, row->side));
}

/* Corrects for multiple comparisons in two families: the rows that can fail --fail-on-regression,
 * of every benchmark and side, and the other rows. Weighing them by coverage keeps a long tail of
 * small functions from hiding a change in a large one. */
static void test_against_noise(struct hr_comparison *comparison, bool of_gate) {
    struct hr_significance_test *tests =
        g_new(struct hr_significance_test, comparison->differences->len);
    size_t count = 0;
    for (struct hr_difference *row = hr_differences_begin(comparison);
         row < hr_differences_end(comparison); row++)
        if (!isnan(row->change.p_value) && can_be_regression(row) == of_gate)
            tests[count++] = (struct hr_significance_test){row->change.p_value, row->coverage,
                                                           &row->beyond_noise};
    double bar = hr_judge_together(tests, count);
    for (struct hr_difference *row = hr_differences_begin(comparison);
         row < hr_differences_end(comparison); row++)
        if (can_be_regression(row) == of_gate)
            row->level = hr_level_of(bar, row->coverage);
    g_free(tests);
}

enum hr_outcome hr_outcome_of(const struct hr_difference *row, double threshold) {
    bool has_repeats = !isnan(row->change.p_value);
    bool has_samples = fabs(row->change.difference) >= LEAST_SAMPLES_OF_NEW * row->sample_s;
    if ((row->before_s == 0 || row->after_s == 0) && (has_repeats || has_samples))
        return row->before_s == 0 ? HR_NEW : HR_GONE;
    if (!has_repeats)
        return HR_NO_VERDICT;
    if (fabs(row->change.relative) <= threshold)
        return !row->part && hr_noise_limit(&row->change, row->level) >
                                 hr_change_in_question(row, threshold) * row->before_s
                   ? HR_UNDECIDED
                   : HR_UNCHANGED;
    if (!row->beyond_noise)
        return HR_UNDECIDED;
    return row->change.relative > 0 ? HR_SLOWER : HR_FASTER;
}

double hr_change_in_question(const struct hr_difference *row, double threshold) {
    double seen = fabs(row->change.relative);
    return seen > threshold ? seen : fmax(threshold, HR_LARGEST_HIDDEN_CHANGE);
}

size_t hr_runs_needed(const struct hr_difference *row, double threshold) {
    return hr_runs_to_tell(&row->change, hr_change_in_question(row, threshold) * row->before_s,
                           row->level);
}

/* If a function is inlined or a library linked in, another gets its time and nothing is slower. */
static void mark_moved_time(struct hr_difference *elapsed, struct hr_difference *end,
                            enum hr_part_kind kind) {
    double grown_s = 0, gone_s = 0;
    for (const struct hr_difference *row = elapsed + 1; row < end; row++)
        if (row->part->kind == kind && !row->part->is_waiting) {
            grown_s += row->outcome == HR_SLOWER ? row->change.difference : 0;
            gone_s += row->outcome == HR_GONE ? row->before_s : 0;
            gone_s -= row->outcome == HR_NEW ? row->after_s : 0;
        }
    for (struct hr_difference *row = elapsed + 1; row < end; row++)
        if (row->part->kind == kind && !row->part->is_waiting && row->outcome == HR_SLOWER &&
            elapsed->outcome != HR_SLOWER && gone_s >= grown_s / 2)
            row->outcome = HR_MOVED;
}

static void judge_group(struct hr_difference *elapsed, struct hr_difference *end,
                        double threshold) {
    for (struct hr_difference *row = elapsed; row < end; row++)
        row->outcome = hr_outcome_of(row, threshold);
    mark_moved_time(elapsed, end, HR_FUNCTION);
    mark_moved_time(elapsed, end, HR_LIBRARY);
    for (struct hr_difference *row = elapsed; row < end; row++)
        row->is_regression = row->outcome == HR_SLOWER && can_be_regression(row);
}

void hr_comparison_build(struct hr_comparison *comparison, GPtrArray *benchmarks) {
    comparison->benchmarks = benchmarks;
    comparison->side_count = g_strv_length(comparison->paths);
    comparison->runs = g_new0(char *, comparison->side_count + 1);
    for (size_t side = 0; side < comparison->side_count; side++)
        comparison->runs[side] = g_strdup_printf("r%zu", side);

    comparison->differences = g_array_new(false, false, sizeof(struct hr_difference));
    for (guint i = 0; i < benchmarks->len; i++) {
        const struct hr_benchmark *benchmark = benchmarks->pdata[i];
        for (size_t side = 1; benchmark->repeats[0]->len && side < comparison->side_count; side++) {
            if (!benchmark->repeats[side]->len)
                continue;
            add_elapsed(comparison->differences, benchmark, side);
            for (enum hr_part_kind kind = HR_PROGRAM; kind <= HR_LIBRARY; kind++)
                add_parts(comparison->differences, benchmark, side, kind);
        }
    }
    test_against_noise(comparison, true);
    test_against_noise(comparison, false);
    for (struct hr_difference *group = hr_differences_begin(comparison);
         group < hr_differences_end(comparison); group = hr_group_end(comparison, group))
        judge_group(group, hr_group_end(comparison, group), comparison->threshold);
    comparison->path_changes = hr_compare_paths(comparison);
}

void hr_comparison_clear(struct hr_comparison *comparison) {
    g_strfreev(comparison->runs);
    g_clear_pointer(&comparison->path_changes, g_ptr_array_unref);
    g_clear_pointer(&comparison->benchmarks, g_ptr_array_unref);
    g_clear_pointer(&comparison->differences, g_array_unref);
}

struct hr_difference *hr_group_end(const struct hr_comparison *comparison,
                                   const struct hr_difference *elapsed) {
    struct hr_difference *row = (struct hr_difference *)elapsed + 1;
    while (row < hr_differences_end(comparison) && row->part)
        row++;
    return row;
}

bool hr_newly_fails(const struct hr_benchmark *benchmark, size_t side) {
    size_t failed_before = benchmark->failures[0]->len, failed = benchmark->failures[side]->len;
    size_t good_before = benchmark->repeats[0]->len, good = benchmark->repeats[side]->len;
    return failed && (!failed_before || (good_before && !good) ||
                      hr_chance_of_failures(failed_before, failed_before + good_before, failed,
                                            failed + good) <= HR_FALSE_ALARM_RATE);
}

bool hr_same_layout(const struct hr_benchmark *benchmark, size_t side) {
    return hr_layout_name(benchmark->repeats[0]->pdata[0]) ==
           hr_layout_name(benchmark->repeats[side]->pdata[0]);
}
