#include "postproc/views/report/loop_profiles.h"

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

static void put_profile(struct hr_section *table, const struct hr_loops *loops,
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
    for (int bin = 0; bin < MAX_BINS && profile->bins[bin]; bin++) {
        hr_put_text(table, profile->name);
        hr_put_text(table, profile->bins[bin]);
        hr_put_number(table, known ? count[bin] : NAN);
        hr_put_number(table, known && sampled ? coverage[bin] : NAN);
    }
}

void hr_add_loop_profiles(const struct hr_loops *loops, struct hr_document *document) {
    static const struct hr_field fields[] = {
        {"profile", "By", HR_KIND_TEXT, "level, coverage, paths, or iterations for each entry", 0},
        {"bin", "Bin", HR_KIND_TEXT, "The range of that property", 0},
        {"loops", "Loops", HR_KIND_COUNT, "Loops in the bin", 0},
        {"coverage", "Coverage", HR_KIND_SHARE, "Their share of all sampled time", HR_BAR},
        {0}};
    struct hr_section *table =
        hr_add_table(document, "loop_profiles", "Loop profiles",
                     "All loops by level, and the innermost by their other properties", fields);
    for (size_t i = 0; i < G_N_ELEMENTS(profiles); i++)
        put_profile(table, loops, &profiles[i]);
}
