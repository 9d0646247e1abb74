/* Whether each benchmark of a comparison is there, and whether it ran. */
#include "postproc/views/compare/views.h"
#include "postproc/views/side_by_side.h"

enum { MOST_NAMED = 8 };

static const char *failure_reason(const struct hr_benchmark *benchmark, size_t side) {
    const GPtrArray *failures = benchmark->failures[side];
    return failures->len ? ((const struct hr_digest *)failures->pdata[0])->reason : NULL;
}

char *hr_describe_failure(const struct hr_benchmark *benchmark, size_t side) {
    GString *text = g_string_new("");
    g_string_printf(text, "%s (%s)", hr_benchmark_status(benchmark, side),
                    failure_reason(benchmark, side));
    if (benchmark->repeats[side]->len || benchmark->failures[0]->len)
        g_string_append_printf(text, " in %u of %s", benchmark->failures[side]->len,
                               hr_show_count(hr_attempts(benchmark, side), "run").text);
    if (benchmark->failures[0]->len)
        g_string_append_printf(text, ", and in %u of %zu in r0", benchmark->failures[0]->len,
                               hr_attempts(benchmark, 0));
    return g_string_free(text, false);
}

static bool is_added(const struct hr_benchmark *benchmark, size_t side) {
    return !hr_attempts(benchmark, 0) && benchmark->repeats[side]->len;
}

static bool is_mended(const struct hr_benchmark *benchmark, size_t side) {
    return benchmark->failures[0]->len && !benchmark->repeats[0]->len &&
           benchmark->repeats[side]->len;
}

static bool still_fails(const struct hr_benchmark *benchmark, size_t side) {
    return benchmark->failures[side]->len && !hr_newly_fails(benchmark, side);
}

static const struct absence {
    bool (*applies)(const struct hr_benchmark *benchmark, size_t side);
    const char *before_side, *after_side;
} absences[] = {
    {hr_is_missing, "Missing from", ", and so not compared"},
    {still_fails, "Failing in", " and in r0"},
    {is_added, "Only in", ", and so not compared"},
    {is_mended, "Running in", " but never in r0, and so not compared"},
};

static char *describe(const struct hr_comparison *comparison, size_t side,
                      const struct absence *absence) {
    g_autoptr(GString) names = g_string_new("");
    size_t count = 0;
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        const struct hr_benchmark *benchmark = comparison->benchmarks->pdata[i];
        if (!absence->applies(benchmark, side) || ++count > MOST_NAMED)
            continue;
        g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", benchmark->name);
        if (absence->applies == still_fails)
            g_string_append_printf(names, " (%u of %zu runs, and %u of %zu)",
                                   benchmark->failures[side]->len, hr_attempts(benchmark, side),
                                   benchmark->failures[0]->len, hr_attempts(benchmark, 0));
    }
    if (count > MOST_NAMED)
        g_string_append_printf(names, " and %zu more", count - MOST_NAMED);
    return count ? g_strdup_printf("%s %s%s: %s.", absence->before_side, comparison->runs[side],
                                   absence->after_side, names->str)
                 : NULL;
}

void hr_list_absences(const struct hr_comparison *comparison, size_t side, GPtrArray *sentences) {
    for (size_t i = 0; i < G_N_ELEMENTS(absences); i++) {
        char *sentence = describe(comparison, side, &absences[i]);
        if (sentence)
            g_ptr_array_add(sentences, sentence);
    }
}

/* 2 if it fails on some side, 1 if it is missing from one, and otherwise 0. */
static int trouble_of(const struct hr_benchmark *benchmark) {
    int trouble = 0;
    for (size_t side = 0; side < benchmark->side_count; side++)
        trouble = MAX(trouble, benchmark->failures[side]->len ? 2 : !benchmark->repeats[side]->len);
    return trouble;
}

static int worst_first(const void *left, const void *right) {
    return trouble_of(*(void *const *)right) - trouble_of(*(void *const *)left);
}

void hr_add_statuses(const struct hr_comparison *comparison, struct hr_document *document) {
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    g_ptr_array_extend(list, comparison->benchmarks, NULL, NULL);
    g_ptr_array_sort(list, worst_first);
    const struct hr_benchmark **benchmarks = (void *)list->pdata;
    struct hr_section *table = hr_add_table(document, "status", "Status",
                                            "Whether each benchmark built and ran", list->len);
    HR_ADD_FIELD(table, hr_benchmark_field, benchmarks[row]->name);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "status", hr_benchmark_status(benchmarks[row], run),
                       "", HR_KIND_TEXT, "success, failed to run, failed to build, or missing", 0);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "repeats", benchmarks[row]->repeats[run]->len,
                       "Repeats", HR_KIND_COUNT, "Runs that succeeded", HR_OPTIONAL);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "reason", failure_reason(benchmarks[row], run),
                       "Reason", HR_KIND_TEXT, "Why its first failed run failed", HR_OPTIONAL);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "failures", benchmarks[row]->failures[run]->len,
                       "Failures", HR_KIND_COUNT, "Runs that failed", HR_DETAIL);
    table->data_only = list->len == 1 && !trouble_of(benchmarks[0]);
    if (list->len > 1)
        hr_add_note(table, "--benchmark NAME shows one of them side by side in full.");
}
