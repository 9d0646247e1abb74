#include "postproc/analysis/findings/unseen.h"

#include "postproc/analysis/run/useful_time.h"

#include <math.h>

static double saved_s(const struct hr_run_model *run, const struct hr_finding *finding) {
    return run->elapsed_s * (1 - 1 / finding->weight);
}

/* Returns whether enough is left to mention. */
static bool take_off_wait(const struct hr_run_model *run, struct hr_finding *finding,
                          const struct hr_unseen_work *unseen) {
    double before_s = saved_s(run, finding), after_s = before_s - unseen->wait_s;
    double speedup = hr_speedup_saving(run, after_s);
    if (!(speedup >= HR_WORTH_MENTIONING))
        return false;
    for (size_t i = 0; finding->rank_saved_s && i < run->rank_count; i++)
        finding->rank_saved_s[i] *= after_s / before_s;
    finding->speedup_high = fmax(finding->speedup_high, finding->speedup);
    finding->speedup = finding->weight = speedup;
    hr_add_sentence(finding->evidence, "The speedup leaves out %s that may be waits for %s.",
                    HR_SECONDS(unseen->wait_s), unseen->what);
    return true;
}

/* What runs beside the program may set the pace, whatever the program saves. */
static void doubt_gain(struct hr_finding *finding, const struct hr_unseen_work *unseen) {
    finding->speedup_low = 1;
    if (unseen->does_most) {
        finding->speedup_high = fmax(finding->speedup_high, finding->speedup);
        finding->speedup = NAN;
    }
    hr_add_sentence(finding->evidence, "The gain is less if the run then waits for %s.",
                    unseen->what);
}

static bool still_holds(const struct hr_run_model *run, struct hr_finding *finding,
                        const struct hr_unseen_work *unseen) {
    if (finding->saves == HR_SAVES_THREAD_WAITS && unseen->wait_s > 0)
        return take_off_wait(run, finding, unseen);
    if (strcmp(finding->kind, "off_cpu") == 0)
        return unseen->asleep_s < 0.5 * hr_sum_useful_time(run).blocked_s;
    if (finding->speedup > 1)
        doubt_gain(finding, unseen);
    return true;
}

void hr_allow_for_unseen_work(struct hr_finder *finder, const struct hr_unseen_work *unseen) {
    for (guint i = finder->findings->len; i-- > 0;)
        if (!still_holds(finder->run, finder->findings->pdata[i], unseen))
            g_ptr_array_remove_index(finder->findings, i);
}
