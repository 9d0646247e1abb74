#include "postproc/analysis/tuning/stopwatch.h"

#include "postproc/util/series.h"

#include <math.h>

enum { RUNS_BETWEEN_BASELINES = 3, RECENT_BASELINES = 3 };
/* A run that takes this much longer than the baseline cannot win, and may never end. */
static const double LIMIT_FACTOR = 2, LIMIT_SLACK_S = 2;

static void free_timing(void *timing) {
    g_free(((struct hr_timing *)timing)->failure);
    g_free(timing);
}

void hr_stopwatch_init(struct hr_stopwatch *watch) {
    *watch = (struct hr_stopwatch){.timings = g_ptr_array_new_with_free_func(free_timing),
                                   .baselines_s = g_array_new(false, false, sizeof(double))};
}

void hr_stopwatch_clear(struct hr_stopwatch *watch) {
    g_clear_pointer(&watch->timings, g_ptr_array_unref);
    g_clear_pointer(&watch->baselines_s, g_array_unref);
}

const struct hr_timing *hr_known_timing(const struct hr_stopwatch *watch, enum hr_stage stage,
                                        hr_choice choice, hr_choice against, size_t index) {
    for (guint i = 0; i < watch->timings->len; i++) {
        const struct hr_timing *timing = watch->timings->pdata[i];
        if (timing->stage == stage && timing->choice == choice && timing->against == against &&
            index-- == 0)
            return timing;
    }
    return NULL;
}

double hr_expected_cost_s(const struct hr_stopwatch *watch, hr_choice choice) {
    for (guint i = watch->timings->len; choice && i-- > 0;) {
        const struct hr_timing *timing = watch->timings->pdata[i];
        if (timing->choice == choice && timing->ending == HR_RAN)
            return timing->seconds + watch->check_s;
    }
    return watch->run_s + watch->check_s;
}

/* The median, or of two the shorter: a disturbance only ever makes a run longer. */
static double recent_baseline_s(const GArray *baselines_s) {
    size_t count = MIN(baselines_s->len, RECENT_BASELINES);
    double recent_s[RECENT_BASELINES] = {0};
    for (size_t i = 0; i < count; i++)
        recent_s[i] = g_array_index(baselines_s, double, baselines_s->len - 1 - i);
    return count == 2 ? fmin(recent_s[0], recent_s[1]) : hr_median(recent_s, count);
}

/* From the steps between successive runs, so that a drift is not taken for noise. For normal noise,
 * the median step is 0.95 standard deviations. */
static double baseline_noise(const GArray *baselines_s) {
    if (baselines_s->len < 3)
        return NAN;
    const double *seconds = (const double *)baselines_s->data;
    g_autofree double *steps = g_new(double, baselines_s->len - 1);
    for (guint i = 1; i < baselines_s->len; i++)
        steps[i - 1] = fabs(log(seconds[i] / seconds[i - 1]));
    return hr_median(steps, baselines_s->len - 1) / 0.95;
}

/* Says in `timing` why a run gave no time. */
static bool run_once(struct hr_stopwatch *watch, struct hr_timing *timing, hr_choice choice,
                     double *seconds) {
    struct hr_error failure = {""};
    /* A new sitting may be on a slower machine. */
    double usual_s = watch->baselines_s->len ? watch->run_s : fmax(watch->run_s, watch->warm_up_s);
    double limit_s = choice ? LIMIT_FACTOR * usual_s + LIMIT_SLACK_S : INFINITY;
    timing->ending = watch->runner->run(watch->runner->context, timing->stage, choice, limit_s,
                                        seconds, &failure);
    watch->abandoned = timing->ending == HR_ABANDONED;
    if (timing->ending != HR_RAN && !watch->abandoned) {
        timing->failed = choice;
        timing->failure = g_strdup(failure.message);
    }
    watch->since_baseline_s = choice ? watch->since_baseline_s + *seconds : 0;
    if (!choice && timing->ending == HR_RAN && timing->stage != HR_WARMING) {
        g_array_append_val(watch->baselines_s, *seconds);
        watch->run_s = recent_baseline_s(watch->baselines_s);
    }
    return timing->ending == HR_RAN;
}

/* Whether there is time for runs that cost this much. Then it sees that they do not start cold. */
static bool get_ready(struct hr_stopwatch *watch, double cost_s) {
    cost_s += watch->is_warm ? 0 : hr_expected_cost_s(watch, 0);
    if (!watch->runner || watch->abandoned ||
        watch->runner->left_s(watch->runner->context) < cost_s)
        return false;
    if (!watch->is_warm)
        watch->is_warm =
            run_once(watch, &(struct hr_timing){.stage = HR_WARMING}, 0, &watch->warm_up_s);
    return watch->is_warm;
}

static const struct hr_timing *keep(struct hr_stopwatch *watch, struct hr_timing timing) {
    if (timing.ending == HR_ABANDONED)
        return NULL;
    if (timing.ending != HR_RAN)
        timing.seconds = timing.against_s = NAN;
    timing.noise = baseline_noise(watch->baselines_s);
    struct hr_timing *kept = g_memdup2(&timing, sizeof timing);
    g_ptr_array_add(watch->timings, kept);
    watch->runner->keep(watch->runner->context, kept);
    return kept;
}

const struct hr_timing *hr_time_alone(struct hr_stopwatch *watch, hr_choice choice, size_t index,
                                      size_t rivals, double reserve_s) {
    const struct hr_timing *known = hr_known_timing(watch, HR_SCREENING, choice, 0, index);
    /* By time and not by count, or a slow baseline would eat the budget of much faster rivals. */
    double interval_s = ((double)MIN(rivals, RUNS_BETWEEN_BASELINES) - 0.5) * watch->run_s;
    bool is_due = watch->baselines_s->len == 0 || watch->since_baseline_s >= interval_s;
    double cost_s = hr_expected_cost_s(watch, choice) + (is_due ? hr_expected_cost_s(watch, 0) : 0);
    if (known || !get_ready(watch, cost_s + reserve_s))
        return known;
    struct hr_timing timing = {HR_SCREENING, .choice = choice};
    if (!is_due || run_once(watch, &timing, 0, &timing.against_s)) {
        timing.against_s = watch->run_s;
        run_once(watch, &timing, choice, &timing.seconds);
    }
    return keep(watch, timing);
}

const struct hr_timing *hr_time_pair(struct hr_stopwatch *watch, enum hr_stage stage,
                                     hr_choice choice, hr_choice against, size_t index,
                                     double reserve_s) {
    const struct hr_timing *known = hr_known_timing(watch, stage, choice, against, index);
    double cost_s = hr_expected_cost_s(watch, choice) + hr_expected_cost_s(watch, against);
    if (known || !get_ready(watch, cost_s + reserve_s))
        return known;
    struct hr_timing timing = {stage, .choice = choice, .against = against};
    /* The order is AB BA BA AB... (Thue-Morse), in which neither a drift nor any rhythm of the
     * machine favours one side. */
    bool choice_leads = !__builtin_parityll(index);
    bool going = !choice_leads || run_once(watch, &timing, choice, &timing.seconds);
    going = going && run_once(watch, &timing, against, &timing.against_s);
    if (going && !choice_leads)
        run_once(watch, &timing, choice, &timing.seconds);
    return keep(watch, timing);
}
