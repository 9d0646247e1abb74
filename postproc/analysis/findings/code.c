/* Findings on how hot code was compiled. They have no number: what a flag gains runs from nothing
 * to tenfold, with the code. */
#include "postproc/analysis/code/packages.h"
#include "postproc/analysis/findings/rebuild.h"

#include <math.h>

/* Guesses at what each flag gains on the code that lacks it. They only rank the findings. */
static const double GUESSED_RATIO[HR_CHECK_COUNT] = {
    [HR_CHECK_DEBUG] = 1, [HR_CHECK_OPTIMISATION] = 1.2, [HR_CHECK_TARGET] = 1.1};
static const double GUESSED_RATIO_FROM_O0 = 3;
static const double TELLING_COVERAGE = 0.1;

static const char *const symbols_advice[HR_PACKAGER_COUNT] = {
    [HR_DEBIAN] = "Only if you want source lines, install its debug symbols and run again. The "
                  "package is named like its own, with -dbgsym at the end (see "
                  "find-dbgsym-packages).",
    [HR_DISTRIBUTION] = "Only if you want source lines, install its debug symbols (dnf "
                        "debuginfo-install, or the -debuginfo package) and run again.",
    [HR_CONDA] = "Such packages have no debug symbols. `--view calls` shows which of its "
                 "functions take the time.",
    [HR_PIP] = "Such packages seldom have debug symbols. `--view calls` shows which of your calls "
               "take the time.",
    [HR_SPACK] = "Only if you want source lines, install it again with build_type=RelWithDebInfo "
                 "in its spec, or else with cflags=-g cxxflags=-g fflags=-g.",
    [HR_SITE] = "Only if you want source lines, ask those who installed it for a build with debug "
                "symbols."};

static void advise(const struct hr_run_model *run, enum hr_check check,
                   const struct hr_source_build *source, struct hr_finding *finding) {
    bool is_packaged = hr_demote_if_packaged(run, source, finding);
    if (check == HR_CHECK_DEBUG && is_packaged)
        hr_add_sentence(finding->advice, "%s",
                        symbols_advice[hr_packager_of(run, source->library)]);
    else if (is_packaged)
        hr_advise_on_package(run, source, finding);
    else if (check == HR_CHECK_DEBUG)
        hr_add_sentence(finding->advice,
                        "Rebuild it with -g%s, and do not strip it. That costs no speed, and gives "
                        "this report source lines and flags.",
                        source->flags.identity.family == HR_CLANG ? " -grecord-command-line" : "");
    else if (check == HR_CHECK_OPTIMISATION)
        hr_advise_flags(source, HR_OPTIMISES, finding);
    else /* A wider target is of little use to a compiler that does not vectorise. */
        hr_advise_flags(source, HR_VECTORISES | HR_HAS_TARGET | HR_FULL_WIDTH, finding);
    if (check == HR_CHECK_OPTIMISATION && source->flags.unoptimised && !is_packaged)
        hr_add_sentence(finding->advice, "With CMake, set CMAKE_BUILD_TYPE to RelWithDebInfo.");
}

/* Code that its user built goes before packaged code, as that is easier to change. */
static const struct hr_source_build *chief_source(const struct hr_run_model *run,
                                                  enum hr_check check, double useful_s) {
    const struct hr_build *build = hr_build_of(run);
    const struct hr_source_build *hottest[2] = {NULL, NULL};
    double own_s = 0;
    for (const struct hr_source_build *source = build->sources;
         source < build->sources + build->count; source++) {
        if (source->flags.verdicts[check] != HR_VERDICT_FAILED)
            continue;
        bool is_own = hr_packager_of(run, source->library) == HR_OWN_BUILD;
        own_s += is_own ? source->instructions_s : 0;
        if (!hottest[is_own] || source->instructions_s > hottest[is_own]->instructions_s)
            hottest[is_own] = source;
    }
    return hottest[own_s >= TELLING_COVERAGE * useful_s || !hottest[false]];
}

static void find_flag(struct hr_finder *finder, enum hr_check check, const char *kind,
                      const char *title) {
    const struct hr_run_model *run = finder->run;
    const struct hr_build *build = hr_build_of(run);
    double failing_s = 0, unoptimised_s = 0, useful_s = 0;
    for (const struct hr_source_build *source = build->sources;
         source < build->sources + build->count; source++)
        if (source->flags.verdicts[check] == HR_VERDICT_FAILED) {
            failing_s += source->instructions_s;
            unoptimised_s += source->flags.unoptimised ? source->instructions_s : 0;
        }
    for (size_t i = 0; i < run->thread_count; i++)
        useful_s += run->threads[i].counted ? run->threads[i].state_s[HR_USEFUL] : 0;
    double share = fmin(failing_s / useful_s, 1);
    const struct hr_source_build *chief =
        share >= TELLING_COVERAGE ? chief_source(run, check, useful_s) : NULL;
    if (!chief)
        return;
    bool from_o0 = check == HR_CHECK_OPTIMISATION && unoptimised_s > 0.5 * failing_s;
    struct hr_finding *finding =
        hr_add_finding(finder, kind, "build", from_o0 ? HR_TIER_MEASURED : HR_TIER_CHECK,
                       from_o0 ? "Hot code was built without optimisation (-O0)" : title);
    finding->weight =
        1 / (1 - share * (1 - 1 / (from_o0 ? GUESSED_RATIO_FROM_O0 : GUESSED_RATIO[check])));
    finding->place = (struct hr_source_place){.module = chief->library->name,
                                              .file = *chief->file ? chief->file : NULL};
    hr_explain_share(finder, finding, share, "in such code",
                     (struct hr_whole){useful_s, "useful time", run});
    hr_add_sentence(finding->evidence, "%s of the useful time is in such code, above all in %s.",
                    HR_PERCENT(share), hr_name_of_source(chief));
    advise(run, check, chief, finding);
}

void hr_find_in_build(struct hr_finder *finder) {
    find_flag(finder, HR_CHECK_OPTIMISATION, "optimisation",
              "Hot code was built with little optimisation");
    find_flag(finder, HR_CHECK_TARGET, "target",
              "Hot code was not built for this CPU's vector units");
    find_flag(finder, HR_CHECK_DEBUG, "debug_information", "Hot code has no debug information");
}
