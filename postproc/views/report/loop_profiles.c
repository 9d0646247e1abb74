/* How the loops' number and coverage are spread over levels, coverage, paths and iterations. */
#include "postproc/analysis/code/join.h"
#include "postproc/analysis/loops/loops.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { MAX_BINS = 8 };

/* Bin 0 holds values up to 1, bin b those up to 2^b, and the last one the rest. */
static int doubling_bin(double value) {
    return value <= 1 ? 0 : (int)fmin(ceil(log2(value)), MAX_BINS - 1);
}

/* Each of these gives a loop's bin, or -1 if that is unknown. */
static int by_level(const struct hr_loop *loop) {
    return hr_loop_is_innermost(loop) ? 0 : (int)loop->level - HR_LOOP_INNERMOST;
}

static int by_coverage(const struct hr_loop *loop) {
    return isnan(loop->coverage) ? -1 : doubling_bin(0.08 / loop->coverage);
}

static int by_paths(const struct hr_loop *loop) { return doubling_bin(loop->paths); }

static int by_iterations(const struct hr_loop *loop) {
    return loop->entries > 0 ? doubling_bin(loop->iterations / loop->entries / 2) : -1;
}

static const struct profile {
    const char *name;
    int (*bin_of)(const struct hr_loop *loop);
    const char *bins[MAX_BINS];
} profiles[] = {
    {"level", by_level, {"innermost or single", "in-between", "outermost"}},
    {"coverage",
     by_coverage,
     {"8% or more", "4-8%", "2-4%", "1-2%", "0.5-1%", "0.25-0.5%", "0.125-0.25%", "under 0.125%"}},
    {"paths", by_paths, {"1", "2", "3-4", "5-8", "9-16", "17-32", "33-64", "over 64"}},
    {"iterations",
     by_iterations,
     {"up to 2", "3-4", "5-8", "9-16", "17-32", "33-64", "65-128", "over 128"}},
};

struct bin {
    const char *profile, *range;
    double loops, coverage;
};

/* Returns how many bins the profile has. */
static size_t fill_bins(struct bin *bins, const struct hr_loops *loops,
                        const struct profile *profile) {
    double count[MAX_BINS] = {0}, coverage[MAX_BINS] = {0};
    bool known = profile->bin_of == by_level || profile->bin_of == by_paths;
    for (const struct hr_loop *loop = loops->loops; loop < loops->loops + loops->count; loop++) {
        int bin = profile->bin_of(loop);
        known |= bin >= 0;
        if (bin >= 0 && (hr_loop_is_innermost(loop) || profile->bin_of == by_level)) {
            count[bin]++;
            coverage[bin] += loop->coverage;
        }
    }
    bool sampled = !isnan(loops->time_in_loops);
    known &= sampled || loops->count;
    size_t bin = 0;
    for (; bin < MAX_BINS && profile->bins[bin]; bin++)
        bins[bin] =
            (struct bin){profile->name, profile->bins[bin], .loops = known ? count[bin] : NAN,
                         .coverage = known && sampled ? coverage[bin] : NAN};
    return bin;
}

struct hr_section *hr_add_loop_profiles(const struct hr_run_model *run,
                                        struct hr_document *document) {
    const struct hr_loops *loops = hr_run_loops(run);
    struct bin bins[G_N_ELEMENTS(profiles) * MAX_BINS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(profiles); i++)
        count += fill_bins(bins + count, loops, &profiles[i]);
    struct hr_section *table =
        hr_add_table(document, "loop_profiles", "Loop profiles",
                     "All loops by level, and the innermost by their other properties", count);
    HR_ADD_COLUMN(table, "profile", bins[row].profile, "By", HR_KIND_TEXT,
                  "level, coverage, paths, or iterations for each entry", 0);
    HR_ADD_COLUMN(table, "bin", bins[row].range, "Bin", HR_KIND_TEXT, "The range of that property",
                  0);
    HR_ADD_COLUMN(table, "loops", bins[row].loops, "Loops", HR_KIND_COUNT, "Loops in the bin", 0);
    HR_ADD_COLUMN(table, "coverage", bins[row].coverage, "Coverage", HR_KIND_SHARE,
                  "Their share of all sampled time", HR_BAR);
    hr_explain_null(table, NULL,
                    isnan(loops->time_in_loops) ? loops->missing : hr_no_counts_because);
    return table;
}
