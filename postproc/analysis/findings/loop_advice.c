#include "postproc/analysis/findings/loop_advice.h"

void hr_advise_on_loop(const struct hr_finder *finder, const struct hr_loop *loop,
                       struct hr_finding *finding) {
    (void)finder;
    g_autofree char *needs = hr_loop_needs_text(loop->needs);
    if (*needs)
        hr_add_sentence(finding->advice, "That needs: %s.", needs);
    else
        hr_add_sentence(finding->advice, "Build with -O3 -march=native, or put omp simd on it.");
}

void hr_tell_of_like_model(const struct hr_finder *finder, struct hr_finding *finding) {
    const char *assumed = hr_run_loops(finder->measured)->assumed;
    if (assumed)
        hr_add_sentence(finding->evidence, "%s", assumed);
}
