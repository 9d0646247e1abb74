/* The views of `headroom compare`. Each takes a struct hr_comparison. */
#ifndef HR_POSTPROC_VIEWS_COMPARE_VIEWS_H
#define HR_POSTPROC_VIEWS_COMPARE_VIEWS_H

#include "postproc/analysis/sets/comparison.h"
#include "postproc/document/document.h"

void hr_compare_verdict(const void *comparison, struct hr_document *document);
void hr_compare_changes(const void *comparison, struct hr_document *document);
void hr_compare_call_paths(const void *comparison, struct hr_document *document);
void hr_compare_functions(const void *comparison, struct hr_document *document);
void hr_compare_metrics(const void *comparison, struct hr_document *document);
void hr_compare_loops(const void *comparison, struct hr_document *document);
void hr_compare_build(const void *comparison, struct hr_document *document);
void hr_compare_experiment(const void *comparison, struct hr_document *document);

/* Parts of the verdict: the tables of statuses and of settings that differ, and notes on those for
 * one side. */
void hr_add_statuses(const struct hr_comparison *comparison, struct hr_document *document);
void hr_add_settings(const struct hr_comparison *comparison, struct hr_document *document);
void hr_name_changed_settings(struct hr_section *table, const struct hr_comparison *comparison,
                              size_t side);

/* "failed to run (exit status 3)", with how often if not always. The caller frees it. */
char *hr_describe_failure(const struct hr_benchmark *benchmark, size_t side);

/* Each appends sentences on one side that are no regressions, but that a verdict must not pass
 * over: benchmarks that are missing or fail, that may not be the same, and that need more runs. */
void hr_list_absences(const struct hr_comparison *comparison, size_t side, GPtrArray *sentences);
void hr_list_mismatches(const struct hr_comparison *comparison, size_t side, GPtrArray *sentences);
void hr_list_doubts(const struct hr_comparison *comparison, size_t side, GPtrArray *sentences);

/* A sentence for each regression on one side, or with 0 on all. The caller frees the array. */
GPtrArray *hr_describe_regressions(const struct hr_comparison *comparison, size_t side);

/* Adds a note on the path that changed most on one side, and one on the wait that did. */
void hr_name_changed_paths(struct hr_section *table, const struct hr_comparison *comparison,
                           size_t side);

/* Adds a note for each of the load, child processes and waits for a GPU, if it changed. */
void hr_name_unseen_changes(struct hr_section *table, const struct hr_comparison *comparison,
                            size_t side);

/* "takes 20.0% longer, 1.20 s instead of 1.00 s" and the like. */
void hr_append_change(GString *text, const struct hr_difference *row);

/* Before, after, the noise and the verdict, with a difference for each row. */
void hr_add_change_columns(struct hr_section *table, const struct hr_difference **differences);
extern const char *const hr_outcome_names[];

/* "1.2σ (σ=3.1%)", or NULL without repeats. The caller frees it. */
char *hr_variability_text(const struct hr_difference *difference);

static inline const char *const *hr_side_names(const struct hr_comparison *comparison) {
    return (const char *const *)comparison->runs;
}

/* The columns that name a side and a benchmark. */
extern const struct hr_field hr_side_field, hr_benchmark_field;

#endif
