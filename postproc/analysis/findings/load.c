/* Where threads ran, and who else wanted those cores. */
#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/machine/misplacement.h"
#include "postproc/analysis/run/free_cores.h"
#include "postproc/analysis/run/useful_time.h"
#include "postproc/analysis/threads/regions.h"

#include <math.h>

static const double UNSTABLE = 0.9;
/* A range whose ends are further apart than this says more than its estimate does. */
static const double WIDE_RANGE = 1.5;
static const double NOTICEABLE_LOCK_SHARE = 0.1;

/* Unbound threads that stay where they are do no harm, and on a busy node moving is the cure. */
static bool is_harmless(const struct hr_finder *finder, const struct hr_misplacement *problem) {
    const struct hr_run_model *run = finder->measured;
    return problem->kind == HR_UNBOUND && (run->counted_threads == 1 || finder->run != run ||
                                           !(hr_placement_of(run)->stability < UNSTABLE));
}

/* The model's bounds can meet, and are then no surer than any other estimate. */
static void set_range(struct hr_finding *finding, struct hr_load_cost cost) {
    double error = HR_USUAL_ERROR * (finding->speedup - 1);
    finding->speedup_low = isnan(error) ? NAN : fmin(cost.low, cost.speedup - error);
    finding->speedup_high = isnan(error) ? NAN : fmax(cost.high, cost.speedup + error);
}

static void describe_free_cores(const struct hr_finder *finder, struct hr_finding *finding) {
    bool is_open = finder->run->counted_threads > 1 &&
                   finding->speedup_high > WIDE_RANGE * finding->speedup_low;
    hr_add_sentence(finding->evidence, "The other findings are estimates for free cores.");
    if (is_open)
        hr_add_sentence(finding->evidence,
                        "They miss %s that take turns, with which the gain can be as low as %s.",
                        finder->run->rank_count > 1 ? "ranks" : "threads",
                        hr_show(HR_KIND_SPEEDUP, finding->speedup_low).text);
}

/* Threads with time to spare waited for cores, which only made them look busy. */
static struct hr_finding *add_costless_load(struct hr_finder *finder) {
    const struct hr_placement *placement = hr_placement_of(finder->measured);
    for (size_t i = 0; i < placement->problem_count; i++) {
        const struct hr_misplacement *problem = &placement->problems[i];
        if (isnan(problem->cost_s))
            continue;
        struct hr_finding *finding =
            hr_add_finding(finder, problem->key, "placement", HR_TIER_MEASURED, problem->title);
        finding->saves = HR_SAVES_CORE_WAITS;
        hr_add_sentence(finding->evidence, "%s That hardly lengthened this run.",
                        problem->evidence);
        hr_add_sentence(finding->advice, "%s", problem->advice);
        return finding;
    }
    return NULL;
}

void hr_find_in_placement(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->measured;
    const struct hr_placement *placement = hr_placement_of(run);
    struct hr_finding *worst = NULL;
    for (const struct hr_misplacement *problem = placement->problems;
         problem < placement->problems + placement->problem_count; problem++) {
        struct hr_load_cost cost = hr_cost_of_problem(run, problem);
        struct hr_finding *finding =
            hr_add_loss_finding(finder, problem->key, "placement", cost.speedup, problem->title);
        if (finding) {
            finding->saves = HR_SAVES_CORE_WAITS;
            set_range(finding, cost);
            worst = worst && worst->weight >= finding->weight ? worst : finding;
        } else if (isnan(cost.speedup) && !is_harmless(finder, problem)) {
            finding =
                hr_add_finding(finder, problem->key, "placement", HR_TIER_CHECK, problem->title);
        }
        if (!finding)
            continue;
        hr_add_sentence(finding->evidence, "%s", problem->evidence);
        hr_add_sentence(finding->advice, "%s", problem->advice);
    }
    if (finder->run != run && (worst || (worst = add_costless_load(finder))))
        describe_free_cores(finder, worst);
}

/* The teams' waits for locks, shortened as the work of the locks' holders would be. */
static double lock_share_on_free_cores(const struct hr_finder *finder) {
    const struct hr_run_model *run = finder->measured;
    double lock_s = 0, useful_s = 0;
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_run_thread *thread = &run->threads[i];
        if (!hr_row_of(thread).team_member)
            continue;
        lock_s += thread->state_s[HR_LOCK] * hr_share_on_core(thread);
        useful_s += finder->run->threads[i].state_s[HR_USEFUL];
    }
    return lock_s / (lock_s + useful_s);
}

/* Such waits may be the program's own, or those for a holder that lost its core. The profile cannot
 * tell, so they are left out of the run on free cores, and named without a gain. */
void hr_find_locks_under_load(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->measured;
    if (finder->run == run || run->threads_unmeasured || hr_has_finding(finder->findings, "locks"))
        return;
    double share = lock_share_on_free_cores(finder);
    if (!(share >= NOTICEABLE_LOCK_SHARE))
        return;
    struct hr_finding *finding =
        hr_add_finding(finder, "locks", "regions", HR_TIER_MEASURED, "Threads queue for locks");
    finding->weight = 1 / (1 - share);
    hr_explain_share(finder, finding, share, "waiting for locks", hr_whole_of_threads(finder->run));
    hr_add_sentence(finding->evidence,
                    "On free cores that could take about %s of their time, unless they only waited "
                    "for a holder that had lost its core.",
                    HR_PERCENT(share));
    const struct hr_region_sum *region = hr_groups_largest(
        hr_regions_of(run)->sums, offsetof(struct hr_region_sum, state_s[HR_LOCK]));
    if (region) {
        g_autofree char *place =
            hr_locate_finding(finding, run, region->key.module, region->key.offset);
        hr_add_sentence(finding->evidence, "Most is in the region at %s.", place);
    }
    hr_add_sentence(finding->advice,
                    "Run again on free cores for the gain. Then move work out of the critical "
                    "section, or give each thread a copy.");
}
