#include "postproc/analysis/loops/evidence.h"

#include "postproc/analysis/code/join.h"
#include "postproc/analysis/threads/counters.h"

enum { LINE_BYTES = 64 };

/* A sample gets all that was counted since the one before. That is the loop's own only if little
 * else runs in between: it takes most of the time, or one sweep outlasts several samples. */
static const double DOMINANT_COVERAGE = 0.8;

static double count_in(const struct hr_counters *counters, const struct hr_loop *loop,
                       const char *name) {
    for (int id = 0; id < HR_MAX_COUNTERS; id++) {
        const struct hr_counter_sum *sum = &counters->sums[id];
        if (sum->name && strcmp(sum->name, name) == 0 && sum->threads > 0 &&
            !sum->missing_because && loop->counts[id] > 0)
            return loop->counts[id];
    }
    return NAN;
}

static void add_counters(const struct hr_counters *counters, const struct hr_loop *loop,
                         double time_s, struct hr_loop_evidence *evidence) {
    static const char *const misses[HR_DATA_LEVEL_COUNT][3] = {
        [HR_IN_L2] = {"PAPI_L1_DCM", "PAPI_L1_TCM"},
        [HR_IN_L3] = {"PAPI_L2_DCM", "PAPI_L2_TCM"},
        [HR_IN_MEMORY] = {"PAPI_L3_DCM", "PAPI_L3_TCM"}};
    for (enum hr_data_level level = HR_IN_L2; level < HR_DATA_LEVEL_COUNT; level++)
        for (const char *const *name = misses[level]; *name; name++)
            evidence->fetched_bytes_per_s[level] =
                fmax(evidence->fetched_bytes_per_s[level],
                     count_in(counters, loop, *name) * LINE_BYTES / time_s);
    if (isnan(evidence->iterations_per_s) && loop->paths == 1 && !loop->body.calls &&
        hr_loop_is_innermost(loop))
        evidence->iterations_per_s =
            count_in(counters, loop, "PAPI_TOT_INS") / loop->body.instructions / time_s;
}

struct hr_loop_evidence hr_evidence_on(const struct hr_run_model *run, const struct hr_loops *loops,
                                       const struct hr_loop *loop) {
    double time_s = loop->coverage * loops->sampled_s;
    struct hr_loop_evidence evidence = {
        loop->observed.iterations_per_s, loop->observed.trip_count, {NAN, NAN, NAN, NAN}};
    if (loop->entries > 0)
        evidence.trip_count = loop->iterations / loop->entries;
    if (!(time_s > 0))
        return evidence;
    if (loop->iterations > 0 && hr_counts_fit_times(run))
        evidence.iterations_per_s = loop->iterations / time_s;
    if (loop->coverage >= DOMINANT_COVERAGE || loop->observed.iterations_per_s > 0)
        add_counters(hr_counters_of(run), loop, time_s, &evidence);
    return evidence;
}
