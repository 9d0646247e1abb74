#include "postproc/analysis/run/flops.h"

#include "postproc/analysis/run/rows.h"

#include <glib.h>

static unsigned bit_of(const struct hr_profile *profile, const char *name) {
    HR_EACH(counter, profile, counters)
        if (g_ascii_strcasecmp(counter->name, name) == 0)
            return 1U << counter->counter;
    return 0;
}

struct hr_flop_presets hr_flop_presets_of(const struct hr_profile *profile) {
    return (struct hr_flop_presets){bit_of(profile, "PAPI_FP_OPS"), bit_of(profile, "PAPI_DP_OPS"),
                                    bit_of(profile, "PAPI_SP_OPS")};
}

/* The pair comes first, as on Sandy Bridge and Ivy Bridge PAPI_FP_OPS leaves out vectors. */
unsigned hr_flop_counters(struct hr_flop_presets presets, unsigned counted) {
    unsigned doubles = counted & presets.doubles, singles = counted & presets.singles;
    return (doubles && singles) || !(counted & presets.any) ? doubles | singles : presets.any;
}

static const char *caveat_of_rank(struct hr_flop_presets presets,
                                  const struct hr_thread_counter *rows, size_t count) {
    unsigned counted = 0;
    for (size_t i = 0; i < count; i++) {
        counted |= 1U << rows[i].counter;
        if (i + 1 < count && rows[i + 1].thread == rows[i].thread)
            continue;
        unsigned used = hr_flop_counters(presets, counted);
        if (used && used == presets.doubles)
            return "GFLOP/s leaves out single precision, as PAPI_SP_OPS was not counted.";
        if (used && used == presets.singles)
            return "GFLOP/s leaves out double precision, as PAPI_DP_OPS was not counted.";
        counted = 0;
    }
    return NULL;
}

const char *hr_flops_caveat(const struct hr_run_model *run) {
    struct hr_flop_presets presets = hr_flop_presets_of(&run->profile);
    const char *caveat = NULL;
    for (size_t i = 0; !caveat && i < run->rank_count; i++) {
        size_t count = 0;
        g_autofree struct hr_thread_counter *rows =
            HR_ROWS_OF(run, thread_counters, &run->ranks[i], &count);
        caveat = caveat_of_rank(presets, rows, count);
    }
    return caveat;
}
