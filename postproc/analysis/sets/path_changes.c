#include "postproc/analysis/sets/path_changes.h"

#include <math.h>

/* A caller with so much of its time in one callee has no change of its own to test. */
#define PASSED_ON 0.98
/* Without repeats the scatter of runs is unknown. A difference is then named if it is so many times
 * the counting noise and a scatter that is assumed, as a share of the time. */
#define SIGMAS_WITHOUT_REPEATS 3
#define ASSUMED_SCATTER 0.05

static void free_changes(void *data) {
    struct hr_path_changes *changes = data;
    g_array_unref(changes->paths);
    g_free(changes->differences);
    g_free(changes);
}

static struct hr_path_changes *measure(const struct hr_benchmark *benchmark, size_t side) {
    GPtrArray *pair[2] = {benchmark->repeats[0], benchmark->repeats[side]};
    bool has_both = !hr_no_paths_because(pair[0]) && !hr_no_paths_because(pair[1]);
    GArray *paths = hr_share_paths(pair, has_both ? 2 : 0);
    struct hr_path_changes changes = {benchmark, side, paths,
                                      g_new(struct hr_difference, paths->len)};
    for (guint i = 0; i < paths->len; i++) {
        struct hr_shared_path *path = hr_path_at(paths, i);
        changes.differences[i] = hr_difference_of(benchmark, side, path->part);
        path->before_s = changes.differences[i].before_s;
        path->after_s = changes.differences[i].after_s;
    }
    return g_memdup2(&changes, sizeof changes);
}

static bool is_large_enough(const struct hr_difference *row) {
    return row->coverage >= HR_LEAST_TESTED_COVERAGE;
}

static bool speaks_for_caller(const struct hr_path_changes *changes, size_t index) {
    const struct hr_shared_path *path = hr_path_at(changes->paths, index);
    const struct hr_shared_path *caller = hr_path_at(changes->paths, path->caller);
    return index > 0 && is_large_enough(&changes->differences[index]) && !path->part->is_waiting &&
           path->before_s >= PASSED_ON * caller->before_s &&
           path->after_s >= PASSED_ON * caller->after_s;
}

/* A chain of calls is one test, so that deep paths do not raise the bar for all. */
static void list_tests(const struct hr_path_changes *changes, GArray *tests) {
    g_autofree bool *is_spoken_for = g_new0(bool, changes->paths->len);
    for (guint i = changes->paths->len; i-- > 0;) {
        struct hr_difference *row = &changes->differences[i];
        struct hr_significance_test test = {row->change.p_value, row->coverage, &row->beyond_noise};
        is_spoken_for[hr_path_at(changes->paths, i)->caller] |= speaks_for_caller(changes, i);
        if (!is_spoken_for[i] && is_large_enough(row) && !isnan(test.p_value))
            g_array_append_val(tests, test);
    }
}

static bool stands_out(const struct hr_difference *row, double threshold) {
    if (row->outcome != HR_NO_VERDICT)
        return row->outcome != HR_UNCHANGED && row->outcome != HR_UNDECIDED;
    double size_s = fabs(row->change.difference);
    double noise_s = hypot(sqrt(row->sample_s * (row->before_s + row->after_s)),
                           ASSUMED_SCATTER * hypot(row->before_s, row->after_s));
    /* A wait takes up the scatter of all the work that it waits for, however short it is itself. */
    double all_s = fmax(row->before_s, row->after_s) / row->coverage;
    if (row->part->is_waiting && size_s < ASSUMED_SCATTER * all_s)
        return false;
    return is_large_enough(row) && size_s > threshold * row->before_s &&
           size_s > SIGMAS_WITHOUT_REPEATS * noise_s;
}

static bool is_numbered(const char *name) {
    static const char *const marks[] = {"[OpenMP body", "[OpenMP task", "{lambda", "::$_",
                                        "{closure#"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return false;
}

/* Compilers number the OpenMP bodies and lambdas of a function, so one more renames those after it.
 * Where one is new or gone and another changed the other way, only their caller can be judged. */
static void pass_over_renumbered(GArray *paths) {
    enum { LONGER = 1, SHORTER = 2, NEW_OR_GONE = 4, RENUMBERED = 7 };
    g_autofree unsigned *signs = g_new0(unsigned, paths->len); /* Among each path's callees. */
    for (guint i = 1; i < paths->len; i++) {
        const struct hr_shared_path *path = hr_path_at(paths, i);
        if (path->stands_out && is_numbered(path->part->name))
            signs[path->caller] |= (path->after_s > path->before_s ? LONGER : SHORTER) |
                                   (path->before_s == 0 || path->after_s == 0 ? NEW_OR_GONE : 0);
    }
    g_autofree bool *is_passed = g_new0(bool, paths->len);
    for (guint i = 1; i < paths->len; i++) {
        struct hr_shared_path *path = hr_path_at(paths, i);
        is_passed[i] = is_passed[path->caller] ||
                       (signs[path->caller] == RENUMBERED && is_numbered(path->part->name));
        path->stands_out &= !is_passed[i];
    }
}

/* Unlike a function, a path is new or gone only beyond the noise. */
static enum hr_outcome outcome_of_path(const struct hr_difference *row, double threshold) {
    enum hr_outcome outcome = hr_outcome_of(row, threshold);
    return row->beyond_noise || outcome == HR_UNCHANGED ? outcome : HR_UNDECIDED;
}

static void judge(const struct hr_path_changes *changes, double threshold) {
    for (guint i = changes->paths->len; i-- > 0;) {
        struct hr_shared_path *path = hr_path_at(changes->paths, i);
        struct hr_difference *row = &changes->differences[i];
        if (speaks_for_caller(changes, i))
            changes->differences[path->caller].beyond_noise = row->beyond_noise;
        if (is_large_enough(row) && !isnan(row->change.p_value))
            row->outcome = outcome_of_path(row, threshold);
        path->stands_out = stands_out(row, threshold);
    }
    pass_over_renumbered(changes->paths);
    hr_find_explaining_paths(changes->paths);
}

GPtrArray *hr_compare_paths(const struct hr_comparison *comparison) {
    GPtrArray *all = g_ptr_array_new_with_free_func(free_changes);
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(struct hr_significance_test));
    for (const struct hr_difference *group = hr_differences_begin(comparison);
         group < hr_differences_end(comparison); group = hr_group_end(comparison, group)) {
        g_ptr_array_add(all, measure(group->benchmark, group->side));
        list_tests(all->pdata[all->len - 1], tests);
    }
    hr_judge_together((void *)tests->data, tests->len);
    for (guint i = 0; i < all->len; i++)
        judge(all->pdata[i], comparison->threshold);
    return all;
}
