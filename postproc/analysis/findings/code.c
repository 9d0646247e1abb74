/* Findings on what better compiler flags could gain. */
#include "postproc/analysis/code/build.h"
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/findings/finder.h"
#include "postproc/util/paths.h"

#include <math.h>

/* Guesses at what each flag gains on the code that lacks it. They only rank the findings. */
static const double GUESSED_RATIO[HR_CHECK_COUNT] = {
    [HR_CHECK_DEBUG] = 1, [HR_CHECK_OPTIMISATION] = 1.2, [HR_CHECK_TARGET] = 1.1};
static const double GUESSED_RATIO_FROM_O0 = 3;
static const double TELLING_COVERAGE = 0.1;

static void find_flag(struct hr_finder *finder, enum hr_check check, const char *kind,
                      const char *title, const char *why) {
    const struct hr_build *build = hr_build_of(finder->run);
    const struct hr_source_build *hottest = NULL;
    double failing_s = 0, unoptimised_s = 0, useful_s = 0;
    for (const struct hr_source_build *source = build->sources;
         source < build->sources + build->count; source++)
        if (source->flags.verdicts[check] == HR_VERDICT_FAILED) {
            hottest =
                hottest && hottest->instructions_s >= source->instructions_s ? hottest : source;
            failing_s += source->instructions_s;
            unoptimised_s += source->flags.unoptimised ? source->instructions_s : 0;
        }
    for (size_t i = 0; i < finder->run->thread_count; i++)
        useful_s +=
            finder->run->threads[i].counted ? finder->run->threads[i].state_s[HR_USEFUL] : 0;
    double share = fmin(failing_s / useful_s, 1);
    if (!hottest || !(share >= TELLING_COVERAGE))
        return;
    bool from_o0 = check == HR_CHECK_OPTIMISATION && unoptimised_s > 0.5 * failing_s;
    struct hr_finding *finding =
        hr_add_finding(finder, kind, "build", from_o0 ? HR_TIER_MEASURED : HR_TIER_CHECK,
                       from_o0 ? "Hot code was built without optimisation (-O0)" : title);
    finding->weight =
        1 / (1 - share * (1 - 1 / (from_o0 ? GUESSED_RATIO_FROM_O0 : GUESSED_RATIO[check])));
    finding->place = (struct hr_source_place){.module = hottest->library->name,
                                              .file = *hottest->file ? hottest->file : NULL};
    hr_add_sentence(finding->evidence, "%s of the useful time is in such code, most of it in %s.",
                    HR_PERCENT(share),
                    *hottest->file ? hr_file_name(hottest->file) : hottest->library->name);
    hr_add_sentence(finding->advice, "Rebuild it with %s%s.", hottest->flags.fixes[check], why);
}

void hr_find_in_build(struct hr_finder *finder) {
    find_flag(finder, HR_CHECK_OPTIMISATION, "optimisation",
              "Hot code was built with little optimisation", "");
    find_flag(finder, HR_CHECK_TARGET, "target",
              "Hot code was not built for this CPU's vector units", " on a compute node");
    find_flag(finder, HR_CHECK_DEBUG, "debug_information", "Hot code has no debug information",
              ": it costs no speed, and gives this report source lines and flags");
}
