/* The finding on loops that wait for their data. It has no number: every remedy changes the source
 * or the job, and its gain depends on how. */
#include "postproc/analysis/findings/loop_words.h"
#include "postproc/analysis/libraries/blas.h"
#include "postproc/analysis/machine/placement.h"

/* Of the run. From the second on, it is what the run is about. */
static const double WORTH_TELLING = 0.15, DOMINANT = 0.5;
/* Of the first loop's time, for a loop to shape the advice. */
static const double COMPARABLE = 0.2;
/* Blocking saves little with fewer sweeps over the same data. */
static const double MANY_SWEEPS = 4;

static bool waits_for_far_data(const struct hr_loop *loop) {
    return loop->outlook.bound == HR_BOUND_BY_MEMORY && loop->outlook.data_in >= HR_IN_L3;
}

static int busier_first(const void *left, const void *right) {
    const struct hr_loop *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->busiest_s < b->busiest_s) - (a->busiest_s > b->busiest_s);
}

static void tell_of_data(const struct hr_loop *loop, const char *subject, GString *evidence) {
    const struct hr_loop_observed *observed = &loop->observed;
    g_autoptr(GString) text = g_string_new(subject);
    if (observed->rank_footprint_bytes > 0)
        g_string_append_printf(text, " goes over %s", HR_SIZE(observed->rank_footprint_bytes));
    else if (observed->least_footprint_bytes > 0)
        g_string_append_printf(text, " goes over at least %s",
                               HR_SIZE(observed->least_footprint_bytes));
    else
        g_string_append(text, " misses the caches");
    int sharers = observed->threads * observed->node_ranks;
    if (loop->outlook.bytes_per_s > 0)
        g_string_append_printf(text, " at %s GB/s%s",
                               hr_show(HR_KIND_NUMBER, loop->outlook.bytes_per_s / 1e9).text,
                               sharers > 1 ? " on each thread" : "");
    if (loop->outlook.gain < 1.1)
        g_string_append(text, ", and vectors would gain next to nothing");
    else if (loop->outlook.gain > 0)
        g_string_append_printf(text, ", and vectors would gain only about %s",
                               hr_show(HR_KIND_SPEEDUP, loop->outlook.gain).text);
    hr_add_sentence(evidence, "%s.", text->str);
}

static bool spans_numa_domains(const struct hr_run_model *run) {
    const struct hr_placement *placement = hr_placement_of(run);
    for (size_t i = 0; i < placement->problem_count; i++)
        if (placement->problems[i].kind == HR_SPANS_NUMA)
            return true;
    return false;
}

static void advise_on_job(const struct hr_finder *finder, const struct hr_loop *loop,
                          GString *advice) {
    const struct hr_loop_observed *observed = &loop->observed;
    if (loop->outlook.data_in != HR_IN_MEMORY)
        return;
    if (observed->threads > 1 && spans_numa_domains(finder->measured))
        hr_add_sentence(advice,
                        "Place pages near the threads that use them: fill each array in a parallel "
                        "loop with the same schedule, or run one rank in each NUMA domain.");
    if (loop->outlook.saturates_node)
        hr_add_sentence(
            advice,
            "%d threads share a node's memory bandwidth here, so more cores add little: "
            "run fewer %s on each node, spread over its NUMA domains, and more nodes.",
            observed->threads * observed->node_ranks,
            observed->node_ranks > 1 ? "ranks" : "threads");
}

static void advise_on_source(const struct hr_finder *finder, const GPtrArray *loops,
                             GString *advice) {
    const struct hr_loop *loop = loops->pdata[0], *next = loops->len > 1 ? loops->pdata[1] : NULL;
    const struct hr_loop_observed *observed = &loop->observed;
    const int *accesses = loop->body.accesses;
    if (accesses[HR_STRIDE_INDIRECT])
        hr_add_sentence(advice,
                        "It reads through an index: number the items so that those that are "
                        "used together lie together.");
    else if (accesses[HR_STRIDE_CONSTANT] || accesses[HR_STRIDE_UNKNOWN])
        hr_add_sentence(advice,
                        "It skips through its arrays, so much of each cache line is fetched "
                        "for nothing: let the innermost loop run over neighbouring elements, "
                        "or give each field of a structure its own array.");
    if (next && next->busiest_s >= COMPARABLE * loop->busiest_s)
        hr_add_sentence(advice, "Fuse loops that go over the same arrays, so that each element is "
                                "fetched once.");
    double sweeps = loop->outlook.bytes_per_s * loop->busiest_s / observed->thread_footprint_bytes;
    int64_t l2_bytes = hr_node_kind_of(finder->measured).topology->machine->l2_bytes;
    if (sweeps >= MANY_SWEEPS || observed->sweeps_are_short)
        hr_add_sentence(advice,
                        "It goes over the same data again and again: where the steps allow it, do "
                        "several on one block of about %s before the next block.",
                        HR_SIZE((double)l2_bytes / 2));
    if (loop->body.element_bits == 64)
        hr_add_sentence(advice, "Single precision, where it is enough, halves the bytes.");
    if (!advice->len)
        hr_add_sentence(advice, "Do this work in the loop that last touched the data, or keep the "
                                "data in smaller types.");
}

void hr_find_memory_bound(struct hr_finder *finder) {
    const struct hr_loops *all = hr_run_loops(finder->measured);
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    for (struct hr_loop *loop = all->loops; loop < all->loops + all->count; loop++)
        if (waits_for_far_data(loop) && !hr_is_plain_blas(finder->measured, loop->function))
            g_ptr_array_add(loops, loop);
    double share = loops->len ? hr_share_of_loops(finder->run, loops) : 0;
    if (!(share >= WORTH_TELLING))
        return;
    g_ptr_array_sort(loops, busier_first);
    const struct hr_loop *first = loops->pdata[0];
    struct hr_finding *finding = hr_add_finding(
        finder, "memory_bound", "loops", share >= DOMINANT ? HR_TIER_MEASURED : HR_TIER_CHECK, "");
    g_autofree char *which = hr_locate_finding_at_loops(finding, finder->run, loops);
    g_string_printf(finding->title, "%s limits %s",
                    first->outlook.data_in == HR_IN_MEMORY ? "Memory" : "The L3 cache", which);
    hr_tell_share_of_loops(finder, finding, loops);
    tell_of_data(first, loops->len > 1 ? "The first" : "It", finding->evidence);
    hr_name_further_loops(finding, finder->run, loops);
    advise_on_job(finder, first, finding->advice);
    advise_on_source(finder, loops, finding->advice);
}
