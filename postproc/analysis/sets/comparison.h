/* Each side of a comparison against the first. docs/compare.md has the definitions. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_COMPARISON_H
#define HR_POSTPROC_ANALYSIS_SETS_COMPARISON_H

#include "postproc/analysis/sets/repeats.h"
#include "postproc/analysis/sets/suite.h"
#include "postproc/util/change.h"

/* Smaller parts could not matter, and each further test raises the bar for the others. */
#define HR_LEAST_TESTED_COVERAGE 0.01

/* Runs whose noise could hide a change in the elapsed time of this much do not show "no change". */
#define HR_LARGEST_HIDDEN_CHANGE 0.25

enum hr_outcome {
    HR_NO_VERDICT, /* There are no repeats. */
    HR_UNCHANGED,  /* Within the threshold. */
    HR_UNDECIDED,  /* Beyond the threshold but within the noise, or the noise hides too much. */
    HR_FASTER,
    HR_SLOWER,
    HR_NEW,   /* It had no samples before. */
    HR_GONE,  /* It has none now. */
    HR_MOVED, /* It grew by the time of functions that are gone, as after inlining. */
};

/* One quantity of one benchmark, on the first side and on another. */
struct hr_difference {
    const struct hr_benchmark *benchmark;
    size_t side;
    const struct hr_program_part *part; /* Whose CPU time it is; NULL for the elapsed time. */
    double before_s, after_s;
    double coverage; /* The larger of the two. */
    double sample_s; /* The time that one sample stands for, on the side where that is more. */
    struct hr_change change;
    double level; /* The p-value that it had to reach; 0 for a call path. */
    bool beyond_noise;
    enum hr_outcome outcome;
    bool is_regression;
};

typedef struct hr_comparison {
    char **paths;     /* Of the sides. Not owned. */
    double threshold; /* Relative. */

    GStrv runs; /* "r0", "r1" and so on. */
    size_t side_count;
    GPtrArray *benchmarks;
    /* struct hr_difference. Those of one benchmark and side are together, elapsed time first. */
    GArray *differences;
    GPtrArray *path_changes; /* struct hr_path_changes */
} hr_comparison;

/* Fills all but the first two members, and takes over the benchmarks. */
void hr_comparison_build(struct hr_comparison *comparison, GPtrArray *benchmarks);
void hr_comparison_clear(struct hr_comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hr_comparison, hr_comparison_clear)

static inline struct hr_difference *hr_differences_begin(const struct hr_comparison *comparison) {
    return (struct hr_difference *)comparison->differences->data;
}
static inline struct hr_difference *hr_differences_end(const struct hr_comparison *comparison) {
    return comparison->differences->len
               ? hr_differences_begin(comparison) + comparison->differences->len
               : hr_differences_begin(comparison);
}

/* With no outcome yet. */
struct hr_difference hr_difference_of(const struct hr_benchmark *benchmark, size_t side,
                                      const struct hr_program_part *part);
/* Once `beyond_noise` is set. */
enum hr_outcome hr_outcome_of(const struct hr_difference *row, double threshold);

/* The end of the differences that belong with one of elapsed time. */
struct hr_difference *hr_group_end(const struct hr_comparison *comparison,
                                   const struct hr_difference *elapsed);

/* Of an undecided row: the change that is in question, as a fraction of the time before, and the
 * runs on each side that would tell it, as hr_runs_to_tell gives them. */
double hr_change_in_question(const struct hr_difference *row, double threshold);
size_t hr_runs_needed(const struct hr_difference *row, double threshold);

/* Whether a benchmark fails on this side that never did on the first, or always fails and did not
 * there, or fails more often beyond chance. */
bool hr_newly_fails(const struct hr_benchmark *benchmark, size_t side);

bool hr_same_layout(const struct hr_benchmark *benchmark, size_t side);

#endif
