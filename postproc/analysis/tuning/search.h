/* Finds the fastest choice of candidates: screens them in turns and drops the losers, adds to the
 * leader what helps it, and confirms the result with runs that played no part in choosing it. */
#ifndef HR_POSTPROC_ANALYSIS_TUNING_SEARCH_H
#define HR_POSTPROC_ANALYSIS_TUNING_SEARCH_H

#include "postproc/analysis/tuning/stopwatch.h"

/* A smaller speedup is not worth a setting. */
#define HR_LEAST_GAIN 1.03

enum hr_fate {
    HR_FATE_BEST,
    HR_FATE_PROMISING, /* Faster in the runs that it had, but that was not confirmed. */
    HR_FATE_REFUTED,   /* It led, but fresh runs showed no gain. */
    HR_FATE_ADDS_NOTHING,
    HR_FATE_NO_GAIN,
    HR_FATE_SLOWER,
    HR_FATE_FAILED,
    HR_FATE_UNDECIDED,
    HR_FATE_NOT_TRIED,
    HR_FATE_COUNT
};

struct hr_trial {
    hr_choice choice;
    enum hr_fate fate;
    /* From the runs that confirmed or refuted it, if it had any. Only those give a range. */
    size_t runs;
    double seconds, speedup, low, high;
    const struct hr_timing *failure; /* NULL unless it failed. */
};

enum hr_verdict { HR_FASTER, HR_NO_GAIN, HR_UNDECIDED };

typedef struct hr_search_result {
    enum hr_verdict verdict;
    GArray *trials;              /* struct hr_trial: one for each candidate, then combinations. */
    const struct hr_trial *best; /* NULL unless the verdict is HR_FASTER. */
    bool is_cut_short;           /* It wanted more runs than it got. */
    double baseline_s, noise;    /* NaN if unknown. */
} hr_search_result;

/* The result points into the stopwatch's timings. */
struct hr_search_result hr_search(const GPtrArray *candidates, struct hr_stopwatch *watch);

void hr_search_result_clear(struct hr_search_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hr_search_result, hr_search_result_clear)

#endif
