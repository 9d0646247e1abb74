/* Findings on loops: what vectorising them would gain. */
#include "postproc/analysis/loops/loops.h"
#include "postproc/analysis/findings/loop_advice.h"
#include "postproc/analysis/libraries/blas.h"

#include <math.h>

enum { NAMED_LOOPS = 2 };
static const double WORTHWHILE_BOUND = 1.05;

/* A serial loop has little coverage among many threads, so its busiest thread is what counts. */
static double loop_saving_s(const struct hr_loop *loop) {
    double ratio = loop->ratio[HR_FULLY_VECTORISED];
    return ratio > 1 ? loop->busiest_s * (1 - 1 / ratio) : 0;
}

static int larger_saving_first(const void *left, const void *right) {
    double a = loop_saving_s(*(void *const *)left), b = loop_saving_s(*(void *const *)right);
    return (a < b) - (a > b);
}

static void find_loop(struct hr_finder *finder, const struct hr_loop *loop) {
    const struct hr_run_model *run = finder->run;
    double share = fmin(loop->busiest_s / run->elapsed_s, 1),
           ratio = loop->ratio[HR_FULLY_VECTORISED];
    double speedup = 1 / (1 - share * (1 - 1 / ratio));
    if (!(speedup >= WORTHWHILE_BOUND))
        return;
    struct hr_finding *finding =
        hr_add_finding(finder, "vectorise_loop", "loops", HR_TIER_BOUND, "");
    finding->speedup = finding->weight = speedup;
    finding->saves = HR_SAVES_WORK;
    finding->place = hr_source_place_of(&run->profile, loop->function->module, loop->offset);
    finding->place.function = loop->name;
    if (*loop->file) {
        finding->place.file = loop->file;
        finding->place.line = loop->first_line;
    }
    g_autofree char *place = hr_source_place_text(&finding->place);
    g_string_printf(finding->title, "At best: vectorise the loop at %s", place);
    hr_add_sentence(finding->evidence,
                    "It takes %s of the run, and would be at most %s faster fully "
                    "vectorised, with its data in L1.",
                    HR_PERCENT(share), hr_show(HR_KIND_SPEEDUP, ratio).text);
    hr_tell_of_like_model(finder, finding);
    hr_advise_on_loop(finder, loop, finding);
}

void hr_find_in_loops(struct hr_finder *finder) {
    const struct hr_loops *loops = hr_run_loops(finder->measured);
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    for (size_t i = 0; i < loops->count; i++)
        if (!hr_is_plain_blas(finder->measured, loops->loops[i].function))
            g_ptr_array_add(ranked, &loops->loops[i]);
    g_ptr_array_sort(ranked, larger_saving_first);
    for (size_t i = 0; i < MIN(ranked->len, NAMED_LOOPS); i++)
        find_loop(finder, ranked->pdata[i]);
}
