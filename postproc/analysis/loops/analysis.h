/* The steps of hr_loops_analyse, and what they hand to each other. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_ANALYSIS_H
#define HR_POSTPROC_ANALYSIS_LOOPS_ANALYSIS_H

#include "postproc/analysis/loops/body.h"
#include "postproc/analysis/loops/layout.h"

enum { HR_MAX_COSTED_PATHS = 4 };

/* A loop with the paths that take its time, most first. It owns the bodies. */
struct hr_loop_study {
    struct hr_loop loop;
    struct hr_body *bodies[HR_MAX_COSTED_PATHS];
    double time_shares[HR_MAX_COSTED_PATHS]; /* They sum to 1. */
    int body_count;
    double importance; /* The larger of its coverage and its share of the busiest thread. */
};

/* What a loop's samples add up to. A struct hr_loop gets its own reference to `visits`. */
struct hr_loop_tally {
    GArray *visits;
    double busiest_s, counts[HR_MAX_COUNTERS];
};

/* A function that was decoded. It owns its flow and arrays. */
struct hr_function_study {
    const struct hr_function *function;
    struct hr_flow *flow;
    double *block_s;               /* Sampled time in each block. */
    struct hr_loop_tally *tallies; /* For each loop. */
};

/* Describes a loop: everything but its cost. False if it is not known to have run. */
bool hr_study_loop(const struct hr_profile *profile, const struct hr_exact_counts *counts,
                   const struct hr_function_study *function, int loop, double sampled_s,
                   struct hr_loop_study *study);

/* Sets each loop's `observed`. `functions` is parallel to /functions. */
void hr_observe_loops(const struct hr_run_model *run, const struct hr_function_study *functions,
                      struct hr_loop_study *studies, size_t count);

/* Part of that: completes the needs, once the paths are chosen. */
void hr_find_obstacles(const struct hr_flow *flow, int index, struct hr_loop_study *study);

/* The value of `is_repeated`, for a loop whose main path is `body`. */
bool hr_is_repeated(const struct hr_flow *flow, int index, const struct hr_body *body);

/* Sets the cycles, bottlenecks, ratios and gains of the loops that matter, and in `result` what
 * concerns the machine. */
void hr_cost_loops(const struct hr_profile *profile, struct hr_loop_study *studies, size_t count,
                   struct hr_loops *result);

/* Derives the metrics of the whole program from its loops. `user_time` and `decoded_time` are the
 * shares of the samples in user code, and in the part of it whose control flow is known. */
void hr_sum_up_loops(struct hr_loops *result, double user_time, double decoded_time);

/* The last step: sets `roofs`, and each loop's `outlook`. */
void hr_add_outlooks(const struct hr_run_model *run, struct hr_loops *loops);

/* A sentence, or NULL if a rebuild could vectorise the loop. */
const char *hr_why_no_vector_gain(const struct hr_loop *loop);
/* What that would gain with all data in L1. `trip_count` may be NaN. */
double hr_core_vector_gain(const struct hr_loops *loops, const struct hr_loop *loop,
                           const struct hr_loop_layout *layout, double trip_count);

#endif
