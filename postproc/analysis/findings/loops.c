/* Findings on vectorising loops: with a number where a rebuild does it, and else without. */
#include "postproc/analysis/findings/loop_advice.h"
#include "postproc/analysis/findings/loop_words.h"
#include "postproc/analysis/libraries/blas.h"

/* A loop enters a prediction only if even the low end of its range is a gain. Beyond L2 that
 * rests on a bandwidth which other jobs share, so it must be a larger one. */
static const double SURE_GAIN = 1.1, SURE_GAIN_FROM_AFAR = 1.3;
/* For a loop without a number: its part of the run, and its bound for data in L1. */
static const double WORTH_REWRITING = 0.15, ROOM_IN_VECTORS = 1.5;
/* Only ranks such a finding: below wrong flags, and above missing debug information. */
static const double UNKNOWN_GAIN_WEIGHT = 0.005;
/* Of a loop's instructions on data, the share that is packed. */
static const double VECTORISED = 0.75;

enum end { LOW, LIKELY, HIGH };

static double gain_at(const struct hr_loop *loop, enum end end) {
    return (double[]){loop->outlook.gain_low, loop->outlook.gain, loop->outlook.gain_high}[end];
}

static bool has_vectors(const struct hr_loop *loop) {
    return loop->body.vector_share >= VECTORISED;
}

static bool surely_gains(const struct hr_loop *loop) {
    return loop->outlook.gain_low >=
           (loop->outlook.data_in >= HR_IN_L3 ? SURE_GAIN_FROM_AFAR : SURE_GAIN);
}

static double saving_s(const struct hr_loop *loop) {
    return loop->busiest_s * (1 - 1 / loop->outlook.gain);
}

static int larger_saving_first(const void *left, const void *right) {
    double a = saving_s(*(void *const *)left), b = saving_s(*(void *const *)right);
    return (a < b) - (a > b);
}

/* The finding `slow_library` claims the loops of a plain BLAS. */
static bool is_ours(const struct hr_finder *finder, const struct hr_loop *loop) {
    return !hr_is_plain_blas(finder->measured, loop->function);
}

/* Reordering a sum changes results, so that is a decision of its own. */
static bool have_one_fix(const struct hr_loop *a, const struct hr_loop *b) {
    return a->function->module == b->function->module &&
           !((a->needs ^ b->needs) & HR_NEEDS_FAST_MATH);
}

/* For each thread. The caller frees it. */
static double *savings_s(const struct hr_run_model *run, const GPtrArray *loops, enum end end) {
    double *saved_s = g_new0(double, run->thread_count + 1);
    g_autofree double *spent_s = g_new0(double, run->thread_count + 1);
    for (guint i = 0; i < loops->len; i++) {
        hr_add_loop_times(run, loops->pdata[i], 1 - 1 / gain_at(loops->pdata[i], end), saved_s);
        hr_add_loop_times(run, loops->pdata[i], 1, spent_s);
    }
    /* Samples may add up to a little more than the clock does. */
    for (size_t i = 0; i < run->thread_count; i++)
        if (spent_s[i] > run->threads[i].state_s[HR_USEFUL])
            saved_s[i] *= run->threads[i].state_s[HR_USEFUL] / spent_s[i];
    return saved_s;
}

static double speedup_at(const struct hr_run_model *run, const GPtrArray *loops, enum end end) {
    g_autofree double *saved_s = savings_s(run, loops, end);
    return hr_speedup_without_work(run, saved_s);
}

static void tell_of_gain(const struct hr_loop *loop, const char *subject, GString *evidence) {
    const struct hr_loop_outlook *outlook = &loop->outlook;
    const char *where = "";
    if (hr_moving_accesses(&loop->body))
        where =
            (const char *[]){", with its data in the L1 cache", ", with its data in the L2 cache",
                             ", with its data in the L3 cache",
                             ", though its data comes from memory"}[outlook->data_in];
    hr_add_sentence(evidence, "%s would be about %s as fast with %s%s.", subject,
                    hr_show(HR_KIND_SPEEDUP, outlook->gain).text,
                    has_vectors(loop) ? "the widest vectors" : "vectors", where);
}

static void find_rebuild(struct hr_finder *finder, const GPtrArray *loops) {
    const struct hr_run_model *run = finder->run;
    g_autofree double *saved_s = savings_s(run, loops, LIKELY);
    struct hr_finding *finding =
        hr_add_work_finding(finder, "vectorise_loop", "loops", saved_s, "");
    if (!finding)
        return;
    finding->speedup_low = speedup_at(run, loops, LOW);
    finding->speedup_high = speedup_at(run, loops, HIGH);
    struct hr_loop first = *(const struct hr_loop *)loops->pdata[0];
    g_autofree char *which = hr_locate_finding_at_loops(finding, run, loops);
    g_string_printf(finding->title, "%s %s",
                    has_vectors(&first) ? "Widen the vectors of" : "Vectorise", which);
    hr_tell_share_of_loops(finder, finding, loops);
    tell_of_gain(&first, loops->len > 1 ? "The first" : "It", finding->evidence);
    hr_name_further_loops(finding, run, loops);
    hr_tell_of_like_model(finder, finding);
    for (guint i = 1; i < loops->len; i++)
        first.needs |= ((const struct hr_loop *)loops->pdata[i])->needs;
    hr_advise_on_loop(finder, &first, finding);
}

static void find_rebuilds(struct hr_finder *finder, const struct hr_loops *all) {
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (struct hr_loop *loop = all->loops; loop < all->loops + all->count; loop++)
        if (surely_gains(loop) && is_ours(finder, loop))
            g_ptr_array_add(left, loop);
    g_ptr_array_sort(left, larger_saving_first);
    while (left->len) {
        const struct hr_loop *first = left->pdata[0];
        g_autoptr(GPtrArray) group = g_ptr_array_new();
        for (guint i = 0; i < left->len;)
            if (have_one_fix(first, left->pdata[i]))
                g_ptr_array_add(group, g_ptr_array_remove_index(left, i));
            else
                i++;
        find_rebuild(finder, group);
    }
}

/* An unoptimised loop is the finding `optimisation`'s. A vector loop has got past its obstacles. */
static bool may_gain_by_unknown_amount(const struct hr_loop *loop) {
    if (!isnan(loop->outlook.gain))
        return loop->outlook.gain >= ROOM_IN_VECTORS && !surely_gains(loop) &&
               loop->outlook.bound != HR_BOUND_BY_MEMORY;
    return loop->outlook.bound != HR_BOUND_BY_MEMORY && !loop->is_unoptimised &&
           !loop->has_fixed_work && !(has_vectors(loop) && (loop->needs & ~HR_NEEDS_ONLY_FLAGS)) &&
           (loop->body.flops || hr_moving_accesses(&loop->body)) &&
           loop->ratio[HR_FULLY_VECTORISED] >= ROOM_IN_VECTORS;
}

/* The elements that are left after a vector loop's last vector are done in the loop around it. */
static bool finishes_vector_loop(const struct hr_loops *all, const struct hr_loop *outer) {
    for (const struct hr_loop *loop = all->loops; loop < all->loops + all->count; loop++)
        if (!hr_loop_is_innermost(outer) && loop->function == outer->function &&
            loop->depth == outer->depth + 1 && has_vectors(loop))
            return true;
    return false;
}

static void find_uncertain_gain(struct hr_finder *finder, const struct hr_loops *all) {
    struct hr_loop *hottest = NULL;
    for (struct hr_loop *loop = all->loops; loop < all->loops + all->count; loop++)
        if (may_gain_by_unknown_amount(loop) && is_ours(finder, loop) &&
            (!hottest || loop->busiest_s > hottest->busiest_s) && !finishes_vector_loop(all, loop))
            hottest = loop;
    if (!hottest || hottest->busiest_s < WORTH_REWRITING * finder->run->elapsed_s)
        return;
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    g_ptr_array_add(loops, hottest);
    struct hr_finding *finding =
        hr_add_finding(finder, "vectorise_loop", "loops", HR_TIER_CHECK, "");
    g_autofree char *which = hr_locate_finding_at_loops(finding, finder->run, loops);
    g_string_printf(finding->title, "%s vectors are used in %s",
                    has_vectors(hottest) ? "Only narrow" : "No", which);
    finding->weight = 1 + UNKNOWN_GAIN_WEIGHT;
    hr_tell_share_of_loops(finder, finding, loops);
    if (hottest->needs & ~HR_NEEDS_ONLY_FLAGS)
        hr_add_sentence(finding->evidence, "The gain depends on how it is rewritten.");
    else if (!isnan(hottest->outlook.gain))
        hr_add_sentence(
            finding->evidence,
            "It also waits for its data, so it may gain as little as %s or as much as %s.",
            hr_show(HR_KIND_SPEEDUP, hottest->outlook.gain_low).text,
            hr_show(HR_KIND_SPEEDUP, hottest->outlook.gain_high).text);
    else
        hr_add_sentence(finding->evidence, "The gain is unknown. %s", hottest->outlook.no_gain);
    hr_advise_on_loop(finder, hottest, finding);
}

void hr_find_in_loops(struct hr_finder *finder) {
    const struct hr_loops *loops = hr_run_loops(finder->measured);
    find_rebuilds(finder, loops);
    find_uncertain_gain(finder, loops);
}
