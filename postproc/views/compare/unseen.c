/* Causes of a change that no function's CPU time shows: the node's load, children and GPUs. */
#include "postproc/util/words.h"
#include "postproc/views/compare/views.h"

#include <math.h>

static double lost_to_load_s(const GPtrArray *repeats) {
    return hr_run_mean(repeats, HR_RUN_ELAPSED_S) - hr_run_mean(repeats, HR_RUN_FREE_ELAPSED_S);
}

static double children_s(const GPtrArray *repeats) {
    return hr_run_mean(repeats, HR_RUN_CHILDREN_CPU_S);
}

static double gpu_wait_s(const GPtrArray *repeats) {
    return hr_run_mean(repeats, HR_RUN_GPU_WAIT_S);
}

static const struct cause {
    double (*seconds_of)(const GPtrArray *repeats);
    const char *subject, *advice;
} causes[] = {
    {lost_to_load_s, "Waits for a core cost up to",
     " Unless the program itself crowds its cores, measure again on a free node."},
    {children_s, "Child processes use a CPU for", ""},
    {gpu_wait_s, "Waits for a GPU take", ""},
};

/* Of a suite, the one that changed most. NULL if none did by the threshold. */
static const struct hr_benchmark *most_changed(const struct hr_comparison *comparison, size_t side,
                                               const struct cause *cause) {
    const struct hr_benchmark *most = NULL;
    double largest = comparison->threshold;
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        const struct hr_benchmark *benchmark = comparison->benchmarks->pdata[i];
        GPtrArray *const *repeats = benchmark->repeats;
        double change = fabs(cause->seconds_of(repeats[side]) - cause->seconds_of(repeats[0])) /
                        hr_run_mean(repeats[0], HR_RUN_ELAPSED_S);
        if (change > largest) {
            largest = change;
            most = benchmark;
        }
    }
    return most;
}

void hr_name_unseen_changes(struct hr_section *table, const struct hr_comparison *comparison,
                            size_t side) {
    bool is_suite = comparison->benchmarks->len > 1;
    for (const struct cause *cause = causes; cause < causes + G_N_ELEMENTS(causes); cause++) {
        const struct hr_benchmark *benchmark = most_changed(comparison, side, cause);
        if (benchmark)
            hr_add_note(table, "%s %s in %s, and %s in r0%s%s.%s", cause->subject,
                        hr_show(HR_KIND_SECONDS, cause->seconds_of(benchmark->repeats[side])).text,
                        comparison->runs[side],
                        hr_show(HR_KIND_SECONDS, cause->seconds_of(benchmark->repeats[0])).text,
                        is_suite ? ", for " : "", is_suite ? benchmark->name : "", cause->advice);
    }
}
