/* Runs the finders, adds what concerns the run as a whole, and ranks the result. */
#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/findings/rebuild.h"
#include "postproc/analysis/mpi/ending.h"
#include "postproc/analysis/run/final_wait.h"
#include "postproc/analysis/run/free_cores.h"

#include <math.h>

enum { NAMED_PLACES = 3, MISSING_CHARACTERS = 60 };
/* Below this, start-up, a few samples and the machine's noise decide the figures. */
static const double TRUSTED_LENGTH_S = 1;
static const double NOTICEABLE_COST = 0.05;

static void describe_last_calls(const struct hr_run_model *run, struct hr_finding *finding) {
    const GPtrArray *calls = hr_ending_of(run)->last_calls->rows;
    for (size_t i = 0; i < MIN(calls->len, NAMED_PLACES); i++) {
        const struct hr_last_call *call = calls->pdata[i];
        g_autofree char *who = hr_name_ranks(call->ranks);
        g_autofree char *where = hr_last_call_text(call);
        hr_add_sentence(finding->evidence, "%s%s %s%c", i == 0 ? "Last seen: " : "", who, where,
                        i + 1 < calls->len ? ';' : '.');
        if (!finding->place.module)
            finding->place = hr_source_place_of(&run->profile, call->key.module, call->key.offset);
    }
    if (calls->len > NAMED_PLACES)
        hr_add_sentence(finding->evidence, "and %s.",
                        hr_show_count(calls->len - NAMED_PLACES, "more place").text);
}

static void describe_missing(const struct hr_run_ending *ending, struct hr_finding *finding) {
    hr_add_sentence(finding->evidence, "No data, and not counted: %s (%.*s%s).",
                    hr_show_count(ending->missing_count, "rank").text, MISSING_CHARACTERS,
                    ending->missing_ranks,
                    strlen(ending->missing_ranks) > MISSING_CHARACTERS ? "…" : "");
}

static void find_missing_ranks(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    g_autofree char *title = hr_incomplete_title(run);
    struct hr_finding *finding =
        hr_add_finding(finder, "incomplete", "ranks", HR_TIER_ALARM, title);
    hr_add_sentence(finding->evidence, "%s ended normally.", run->rank_count > 1 ? "They" : "It");
    describe_missing(hr_ending_of(run), finding);
    hr_add_sentence(finding->evidence,
                    "They may have run without Headroom, or saved to another folder or disk.");
    hr_add_sentence(finding->advice,
                    "Preload Headroom in every rank, and set HEADROOM_OUTPUT to an absolute path "
                    "that all nodes share. Balance between ranks and speedups need them all.");
}

static const char *advice_on_ending(const struct hr_run_model *run) {
    if (!hr_looks_hung(run))
        return "The job's own output, or sacct, says more about why it stopped.";
    if (hr_ending_of(run)->last_calls->rows->len > 1)
        return "Check that the calls of the smallest group of ranks match those of the others.";
    return "Check what is to end that wait, such as a send that comes only after the receive.";
}

static void find_incomplete(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    const struct hr_run_ending *ending = hr_ending_of(run);
    g_autofree char *title = hr_incomplete_title(run);
    struct hr_finding *finding =
        hr_add_finding(finder, "incomplete", "ending", HR_TIER_ALARM, title);
    if (ending->how)
        hr_add_sentence(finding->evidence, "It ended with %s.", ending->how);
    describe_last_calls(run, finding);
    if (ending->missing_ranks)
        describe_missing(ending, finding);
    hr_add_sentence(finding->advice, "%s The figures cover only the time that was saved.",
                    advice_on_ending(run));
    hr_add_memory_verdict(run, finding);
}

bool hr_has_finding(const GPtrArray *findings, const char *kind) {
    for (size_t i = 0; i < findings->len; i++)
        if (strcmp(((struct hr_finding *)findings->pdata[i])->kind, kind) == 0)
            return true;
    return false;
}

static void find_verdict(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    double parallel = run->metrics.efficiency[HR_EFF_PARALLEL];
    if (isnan(parallel) && !hr_has_finding(finder->findings, "child_processes")) {
        struct hr_finding *finding =
            hr_add_finding(finder, "not_measured", "efficiency", HR_TIER_HEALTHY,
                           "Parallel efficiency was not measured");
        hr_add_sentence(finding->evidence, "The reason: %s", hr_run_unknown_because(run));
        hr_add_sentence(finding->advice, run->timed
                                             ? "`--view functions` still shows where CPU time went."
                                             : "`--view counts` has the exact counts.");
        return;
    }
    for (size_t i = 0; i < finder->findings->len; i++)
        if (((struct hr_finding *)finder->findings->pdata[i])->tier <= HR_TIER_HEALTHY)
            return;
    bool healthy = parallel >= 0.9;
    struct hr_finding *finding = hr_add_finding(
        finder, healthy ? "healthy" : "scattered_losses", "efficiency", HR_TIER_HEALTHY,
        healthy ? "The run is healthy" : "No single cause stands out");
    hr_add_sentence(finding->evidence,
                    "%s of the threads' time is useful, and no measured loss is worth 3%%.",
                    HR_PERCENT(parallel));
    hr_add_sentence(
        finding->advice, "%s",
        healthy ? "Further gains lie in the code itself (--view functions), or in more cores "
                  "(`headroom sweep`)."
                : "See `--view threads` for threads with little work, and try fewer of them.");
}

static void find_caveats(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    if (run->elapsed_s < TRUSTED_LENGTH_S) {
        struct hr_finding *finding = hr_add_finding(
            finder, "too_short", "efficiency", HR_TIER_CAVEAT, "The run is too short to trust");
        hr_add_sentence(finding->evidence, "In %s%s, start-up and chance weigh heavily.",
                        HR_SECONDS(run->elapsed_s),
                        run != finder->measured ? " on free cores" : "");
        hr_add_sentence(finding->advice, "Profile a case that runs for 10 seconds or more.");
    }
    double uneven_s = hr_uneven_pause_s(finder->measured);
    if (uneven_s > 0) {
        struct hr_finding *finding =
            hr_add_finding(finder, "uneven_pauses", "mpi", HR_TIER_CAVEAT,
                           "Ranks were paused for different lengths, which passes for imbalance");
        hr_add_sentence(finding->evidence,
                        "What a rank did for up to %s is unknown. It counts as time in MPI, under "
                        "MPI_Pcontrol.",
                        HR_SECONDS(uneven_s));
        hr_add_sentence(finding->advice, "Call MPI_Barrier before each MPI_Pcontrol.");
    }
    /* The cost was timed under the same load as the run. */
    double cost = run->own_cost_s / finder->measured->elapsed_s;
    if (cost > NOTICEABLE_COST) {
        struct hr_finding *finding =
            hr_add_finding(finder, "own_cost", "efficiency", HR_TIER_CAVEAT,
                           "Measuring slowed this run noticeably");
        hr_add_sentence(finding->evidence, "Headroom took about %s, %s of the run.",
                        HR_SECONDS(run->own_cost_s), HR_PERCENT(cost));
        hr_add_sentence(finding->advice,
                        "The program makes very many short calls, so take their times as "
                        "upper limits.");
    }
}

/* The others hold only once threads have their cores, but a short wait changes them little. */
static bool comes_before_others(const struct hr_finding *finding) {
    static const double DISTORTING = 1.15;
    return finding->saves == HR_SAVES_CORE_WAITS && !(finding->speedup < DISTORTING);
}

static int better_first(const void *left, const void *right) {
    const struct hr_finding *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->tier != b->tier)
        return a->tier < b->tier ? -1 : 1;
    if (comes_before_others(a) != comes_before_others(b))
        return comes_before_others(a) ? -1 : 1;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static void free_finding(void *pointer) {
    struct hr_finding *finding = pointer;
    g_string_free(finding->title, TRUE);
    g_string_free(finding->evidence, TRUE);
    g_string_free(finding->advice, TRUE);
    g_free(finding->calculation);
    g_free(finding->rank_saved_s);
    g_free(finding->rank_work_s);
    g_free(finding);
}

/* The speedup of a finding on waits is for ending them all, which few fixes do. */
static double usual_low(const struct hr_finding *finding) {
    static const double LEAST_OF_WAITS = 0.7;
    bool ends_waits = finding->saves != HR_SAVES_UNSTATED && finding->saves != HR_SAVES_WORK;
    return ends_waits ? 1 / (1 - LEAST_OF_WAITS * (1 - 1 / finding->speedup))
                      : finding->speedup - HR_USUAL_ERROR * (finding->speedup - 1);
}

static void settle_range(struct hr_finding *finding) {
    double speedup = finding->speedup, error = HR_USUAL_ERROR * (speedup - 1);
    if (isnan(finding->speedup_low))
        finding->speedup_low = usual_low(finding);
    if (isnan(finding->speedup_high))
        finding->speedup_high = speedup + error;
    if (finding->speedup_low > speedup)
        finding->speedup_low = speedup;
    if (finding->speedup_high < speedup)
        finding->speedup_high = speedup;
    if (finding->speedup_high > HR_MAX_SPEEDUP)
        finding->speedup_high = HR_MAX_SPEEDUP;
}

static void *find_all(const struct hr_run_model *run) {
    struct hr_finder finder = {
        .run = run, .measured = run, .findings = g_ptr_array_new_with_free_func(free_finding)};
    if (run->cut_short)
        find_incomplete(&finder);
    else if (run->lacks_ranks)
        find_missing_ranks(&finder);
    hr_find_memory_growth(&finder);
    /* The waits of a hang are no loss that tuning could win back. */
    if (run->timed && run->elapsed_s > 0 && !hr_looks_hung(run)) {
        finder.run = hr_on_free_cores(run);
        hr_find_in_placement(&finder);
        /* A smaller loss may come from comparing different parts of the run. */
        if (!run->lacks_ranks && !(1 - run->metrics.efficiency[HR_EFF_MPI] < run->uneven_saves / 2))
            hr_find_in_mpi(&finder);
        hr_find_in_threads(&finder);
        hr_find_in_files(&finder);
        hr_find_in_kernel(&finder);
        hr_guess_at_blocking(&finder);
        hr_find_page_faults(&finder);
        hr_find_in_allocator(&finder);
        hr_find_slow_blas(&finder);
        hr_find_in_build(&finder);
        hr_find_in_loops(&finder);
        hr_find_memory_bound(&finder);
        hr_find_locks_under_load(&finder);
        hr_find_blas_threads(&finder);
        hr_find_gpu_waits(&finder);
        hr_find_children(&finder);
        hr_tell_of_packaged_source(&finder);
        find_caveats(&finder);
    }
    for (size_t i = 0; i < finder.findings->len; i++) {
        struct hr_finding *finding = finder.findings->pdata[i];
        /* What is missing, a rank or the rest of the run, may decide how long that takes. */
        if (!run->complete)
            finding->speedup = finding->speedup_low = finding->speedup_high = NAN;
        settle_range(finding);
    }
    find_verdict(&finder);
    g_ptr_array_sort(finder.findings, better_first);
    return finder.findings;
}

const GPtrArray *hr_findings_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "findings", find_all, (GDestroyNotify)g_ptr_array_unref);
}
