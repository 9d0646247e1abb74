/* Times choices against the baseline, within the budget. It answers from the timings of earlier
 * sittings while it has them, so a search resumes by simply starting again. A *sitting* is one
 * start of `headroom tune`. Each timing compares runs of one sitting only. */
#ifndef HR_POSTPROC_ANALYSIS_TUNING_STOPWATCH_H
#define HR_POSTPROC_ANALYSIS_TUNING_STOPWATCH_H

#include "postproc/analysis/tuning/candidates.h"

enum hr_stage { HR_WARMING, HR_SCREENING, HR_COMBINING, HR_CONFIRMING, HR_STAGE_COUNT };

enum hr_ending {
    HR_RAN,
    HR_FAILED,
    HR_FAILED_CHECK,
    HR_CUT_OFF,
    HR_ABANDONED, /* For lack of time, or by an interruption or error: no more runs will come. */
    HR_ENDING_COUNT
};

struct hr_timing {
    enum hr_stage stage;
    hr_choice choice, against;
    double seconds, against_s;
    double noise;          /* Of one run of the baseline until then, as a share; may be NaN. */
    enum hr_ending ending; /* If it is not HR_RAN, the times are NaN, and the rest says why. */
    hr_choice failed;
    char *failure;
};

/* What makes the runs. */
struct hr_runner {
    /* A run of the baseline has no limit, and ends in HR_RAN or HR_ABANDONED. */
    enum hr_ending (*run)(void *context, enum hr_stage stage, hr_choice choice, double limit_s,
                          double *seconds, struct hr_error *failure);
    double (*left_s)(void *context);
    void (*keep)(void *context, const struct hr_timing *timing);
    void *context;
};

typedef struct hr_stopwatch {
    const struct hr_runner *runner; /* NULL makes no new runs. */
    GPtrArray *timings;             /* struct hr_timing, of all sittings. */
    double run_s, check_s;          /* What a run of the baseline, and a check, usually take. */

    /* Of this sitting. */
    bool is_warm; /* The command has run, so its files are cached. */
    double warm_up_s;
    bool abandoned;
    GArray *baselines_s;
    double since_baseline_s;
} hr_stopwatch;

void hr_stopwatch_init(struct hr_stopwatch *watch);
void hr_stopwatch_clear(struct hr_stopwatch *watch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hr_stopwatch, hr_stopwatch_clear)

/* The timing that was made `index`-th of its kind, or NULL. */
const struct hr_timing *hr_known_timing(const struct hr_stopwatch *watch, enum hr_stage stage,
                                        hr_choice choice, hr_choice against, size_t index);

/* Of the budget, for one more run. */
double hr_expected_cost_s(const struct hr_stopwatch *watch, hr_choice choice);

/* These two give NULL where the timing is not known, and making it would leave under `reserve_s`.
 *
 * One run, against the latest runs of the baseline, which comes after every few of the `rivals`. */
const struct hr_timing *hr_time_alone(struct hr_stopwatch *watch, hr_choice choice, size_t index,
                                      size_t rivals, double reserve_s);
/* Two new runs, one directly after the other. */
const struct hr_timing *hr_time_pair(struct hr_stopwatch *watch, enum hr_stage stage,
                                     hr_choice choice, hr_choice against, size_t index,
                                     double reserve_s);

#endif
