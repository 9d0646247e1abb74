/* Where threads ran, and who else wanted those cores. */
#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/machine/misplacement.h"
#include "postproc/analysis/run/free_cores.h"

#include <math.h>

static const double UNSTABLE = 0.9;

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
    hr_add_sentence(finding->evidence, "The other findings are estimates for free cores%s.",
                    finder->run->counted_threads > 1
                        ? ", and may miss waits that move between ranks or threads"
                        : "");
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
    if (worst && finder->run != run)
        describe_free_cores(finder, worst);
}
