/* Counts the threads of a rank, and the ranks of a node, that ran each loop. */
#include "postproc/analysis/loops/observed/track.h"
#include "postproc/analysis/run/rows.h"

/* A thread or rank counts if it spent this much of the busiest one's time in the loop. */
static const double LEAST_SHARE = 0.1;

/* One loop's tally, as the samples pass by in order of rank and thread. */
struct tally {
    struct hr_loop *loop;
    int32_t rank, thread; /* Of the latest sample. */
    double thread_s;
    int threads;
    GHashTable *ranks_of_host;
};

static void add_sample(struct tally *tally, const struct hr_sample *sample, const char *host) {
    bool same_rank = tally->rank == sample->rank;
    if (!same_rank)
        tally->threads = 0;
    if (!same_rank || tally->thread != sample->thread)
        tally->thread_s = 0;
    tally->rank = sample->rank;
    tally->thread = sample->thread;
    double least_s = LEAST_SHARE * tally->loop->busiest_s;
    bool had_counted = tally->thread_s > least_s;
    tally->thread_s += sample->cpu_s;
    if (had_counted || tally->thread_s <= least_s)
        return;
    struct hr_loop_observed *observed = &tally->loop->observed;
    tally->threads++;
    observed->threads = MAX(observed->threads, tally->threads);
    if (tally->threads > 1)
        return;
    int ranks = GPOINTER_TO_INT(g_hash_table_lookup(tally->ranks_of_host, host)) + 1;
    g_hash_table_insert(tally->ranks_of_host, (void *)host, GINT_TO_POINTER(ranks));
    observed->node_ranks = MAX(observed->node_ranks, ranks);
}

static const struct hr_flow_loop *shape_at(const struct hr_flow *flow, uint64_t offset) {
    int instruction = flow ? hr_flow_instruction_at(flow, offset) : -1;
    int loop = instruction < 0 ? HR_NO_LOOP : flow->blocks[flow->block_of[instruction]].loop;
    return loop == HR_NO_LOOP ? NULL : &flow->loops[loop];
}

void hr_count_sharers(const struct hr_run_model *run, const struct hr_function_study *functions,
                      struct hr_loop_study *studies, size_t count) {
    const struct hr_profile *profile = &run->profile;
    if (run->thread_count < 2 || count == 0)
        return;
    g_autofree struct tally *tallies = g_new0(struct tally, count);
    g_autoptr(GHashTable) of_shape = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        struct hr_loop *loop = &studies[i].loop;
        tallies[i] = (struct tally){loop, .rank = -1,
                                    .ranks_of_host = g_hash_table_new(g_str_hash, g_str_equal)};
        const struct hr_flow *flow = functions[loop->function - profile->functions.rows].flow;
        g_hash_table_insert(of_shape, (void *)shape_at(flow, loop->offset), &tallies[i]);
    }
    const struct hr_rank *rank = profile->ranks.rows, *last = rank + profile->ranks.count - 1;
    HR_SCAN(sample, run, samples) {
        const struct hr_location *at = hr_profile_location(profile, sample->module, sample->offset);
        const struct hr_flow_loop *shape = at && at->function >= 0 && !sample->folded
                                               ? shape_at(functions[at->function].flow, at->offset)
                                               : NULL;
        struct tally *tally = shape ? g_hash_table_lookup(of_shape, shape) : NULL;
        while (rank < last && rank->rank < sample->rank)
            rank++;
        if (tally)
            add_sample(tally, sample, rank->host);
    }
    for (size_t i = 0; i < count; i++)
        g_hash_table_unref(tallies[i].ranks_of_host);
}
