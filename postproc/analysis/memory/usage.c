#include "postproc/analysis/memory/usage.h"

#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/util/words.h"

#include <math.h>

/* The last steps of a curve, which are taken for the level at which the run ended. */
enum { LATE_STEPS = 6 };

/* Sums of ranks, step by step. What they may have in common is kept apart. */
struct sum {
    double own[HR_MEMORY_STEPS], shared[HR_MEMORY_STEPS];
    double most_shared[HR_MEMORY_STEPS], most_files[HR_MEMORY_STEPS];
    double all_shared_bytes; /* The kernel's count, in which each page is once; or NaN. */
};

struct pool_sum {
    struct hr_group_key key;
    struct hr_memory_pool *pool;
    struct sum sum;
    double held_bytes, used_bytes, used_at_unix_s, most_to_come_bytes;
};

struct hr_memory_bin *hr_bins_of(const struct hr_rank_memory *rank) {
    size_t count = 0;
    return HR_ROWS_OF(rank->run, memory_bins, rank->rank, &count);
}

/* Ranks widen their bins independently. A bin counts for every step that it overlaps. */
static void steps_of(const struct hr_memory_usage *usage, const struct hr_memory_bin *bins,
                     size_t bin, int *first, int *last) {
    static const double SLACK = 1e-6;
    double begin = bin ? bins[bin - 1].end_s / usage->step_s : 0;
    *first = (int)fmin(begin + SLACK, HR_MEMORY_STEPS - 1);
    *last = (int)fmin(fmax(bins[bin].end_s / usage->step_s - SLACK, *first), HR_MEMORY_STEPS - 1);
}

void hr_raise_to_rank(const struct hr_memory_usage *usage, const struct hr_rank_memory *rank,
                      double curve[HR_MEMORY_STEPS]) {
    g_autofree struct hr_memory_bin *bins = hr_bins_of(rank);
    for (size_t bin = 0; bin < rank->bin_count; bin++) {
        int first = 0, last = 0;
        steps_of(usage, bins, bin, &first, &last);
        for (int step = first; step <= last; step++)
            curve[step] = fmax(curve[step], (double)bins[bin].most_bytes);
    }
}

/* A rank that was last saved before the others is taken to stay as it was. */
static void add_rank(const struct hr_memory_usage *usage, const struct hr_rank_memory *rank,
                     struct sum *sum) {
    g_autofree struct hr_memory_bin *bins = hr_bins_of(rank);
    double own[HR_MEMORY_STEPS] = {0}, shared[HR_MEMORY_STEPS] = {0};
    for (size_t i = 0; i < rank->bin_count; i++) {
        const struct hr_memory_bin *bin = &bins[i];
        int first = 0, last = 0;
        steps_of(usage, bins, i, &first, &last);
        for (int step = first; step <= (i + 1 < rank->bin_count ? last : HR_MEMORY_STEPS - 1);
             step++) {
            own[step] = fmax(own[step], (double)bin->most_bytes - (double)bin->shared_bytes -
                                            (double)bin->file_bytes);
            shared[step] = fmax(shared[step], (double)bin->shared_bytes);
            sum->most_files[step] = fmax(sum->most_files[step], (double)bin->file_bytes);
        }
    }
    for (int step = 0; step < HR_MEMORY_STEPS; step++) {
        sum->own[step] += own[step];
        sum->shared[step] += shared[step];
        sum->most_shared[step] = fmax(sum->most_shared[step], shared[step]);
    }
    if (rank->row && rank->row->all_shared_bytes >= 0)
        sum->all_shared_bytes = fmax(sum->all_shared_bytes, (double)rank->row->all_shared_bytes);
}

static double without_files(const struct sum *sum, int step) {
    return sum->own[step] +
           fmax(fmin(sum->shared[step], sum->all_shared_bytes), sum->most_shared[step]);
}

static void read_ranks(const struct hr_run_model *run, struct hr_memory_usage *usage) {
    for (size_t i = 0; i < run->rank_count; i++) {
        int64_t peak = run->ranks[i].row->peak_memory_bytes;
        usage->ranks[i] = (struct hr_rank_memory){run, &run->ranks[i],
                                                  .peak_bytes = peak > 0 ? (double)peak : NAN};
    }
    HR_EACH(row, &run->profile, memory)
        usage->ranks[hr_run_rank(run, row->rank) - run->ranks].row = row;
    for (struct hr_rank_memory *rank = usage->ranks; rank < usage->ranks + run->rank_count;
         rank++) {
        g_autofree struct hr_memory_bin *bins =
            HR_ROWS_OF(run, memory_bins, rank->rank, &rank->bin_count);
        for (size_t i = 0; i < rank->bin_count; i++) {
            rank->peak_bytes = fmax(rank->peak_bytes, (double)bins[i].most_bytes);
            rank->end_s = bins[i].end_s;
            usage->step_s = fmax(usage->step_s, bins[i].end_s / HR_MEMORY_STEPS);
        }
        rank->growth = hr_steady_growth(bins, rank->bin_count);
    }
}

static void find_worst_ranks(const struct hr_run_model *run, struct hr_memory_usage *usage) {
    usage->largest = usage->ranks;
    for (struct hr_rank_memory *rank = usage->ranks; rank < usage->ranks + run->rank_count;
         rank++) {
        if (rank->peak_bytes > usage->largest->peak_bytes || isnan(usage->largest->peak_bytes))
            usage->largest = rank;
        if (rank->growth.bytes_per_s > (usage->fastest ? usage->fastest->growth.bytes_per_s : -1))
            usage->fastest = rank;
    }
}

static void add_to_pool(struct hr_memory_usage *usage, struct hr_rank_memory *rank,
                        struct hr_groups *sums) {
    const struct hr_memory *row = rank->row;
    struct pool_sum *sum =
        hr_group_row(sums, (struct hr_group_key){rank->rank->node, row->limit_id, row->limit_kind});
    if (!sum->pool) {
        sum->pool = g_new(struct hr_memory_pool, 1);
        *sum->pool = (struct hr_memory_pool){rank->rank->node, row->limit_kind,
                                             .limit_bytes = (double)row->limit_bytes};
        sum->sum.all_shared_bytes = NAN;
        g_ptr_array_add(usage->pools, sum->pool);
    }
    rank->pool = sum->pool;
    add_rank(usage, rank, &sum->sum);
    sum->held_bytes += (double)row->held_bytes;
    /* The earliest count, since ranks that have left are missing from later ones. */
    if (row->used_bytes >= 0 &&
        (sum->used_bytes == 0 || rank->rank->row->saved_unix_s < sum->used_at_unix_s)) {
        sum->used_bytes = (double)row->used_bytes;
        sum->used_at_unix_s = rank->rank->row->saved_unix_s;
    }
    if (rank->growth.bytes_per_s > 0) {
        sum->pool->growth_bytes_per_s += rank->growth.bytes_per_s;
        sum->most_to_come_bytes += rank->growth.most_to_come_bytes;
    }
}

static void finish_pool(const struct pool_sum *sum) {
    struct hr_memory_pool *pool = sum->pool;
    pool->others_bytes = fmax(sum->used_bytes - sum->held_bytes, 0);
    for (int step = 0; step < HR_MEMORY_STEPS; step++) {
        double bytes = without_files(&sum->sum, step) + pool->others_bytes;
        pool->peak_bytes = fmax(pool->peak_bytes, bytes);
        if (step >= HR_MEMORY_STEPS - LATE_STEPS)
            pool->lately_bytes = fmax(pool->lately_bytes, bytes);
    }
    double room_bytes = fmax(pool->limit_bytes - pool->lately_bytes, 0);
    if (sum->most_to_come_bytes < room_bytes)
        pool->growth_bytes_per_s = 0;
    pool->until_limit_s =
        pool->growth_bytes_per_s > 0 ? room_bytes / pool->growth_bytes_per_s : NAN;
}

static void keep_worst(const struct hr_memory_pool *pool, const struct hr_memory_pool **fullest,
                       const struct hr_memory_pool **soonest) {
    if (!*fullest || hr_pool_fullness(pool) > hr_pool_fullness(*fullest))
        *fullest = pool;
    if (pool->until_limit_s < (*soonest ? (*soonest)->until_limit_s : INFINITY))
        *soonest = pool;
}

static void find_pools(const struct hr_run_model *run, struct hr_memory_usage *usage) {
    g_autoptr(hr_groups) sums = hr_groups_new(sizeof(struct pool_sum));
    for (struct hr_rank_memory *rank = usage->ranks; rank < usage->ranks + run->rank_count; rank++)
        if (rank->row && rank->row->limit_bytes > 0)
            add_to_pool(usage, rank, sums);
    for (size_t i = 0; i < sums->rows->len; i++) {
        const struct pool_sum *sum = sums->rows->pdata[i];
        struct hr_node_memory *node = &usage->nodes[sum->pool->node];
        finish_pool(sum);
        keep_worst(sum->pool, &usage->fullest, &usage->soonest);
        keep_worst(sum->pool, &node->fullest, &node->soonest);
        node->limit_bytes = fmax(node->limit_bytes, 0) + sum->pool->limit_bytes;
    }
    HR_EACH(row, &run->profile, nodes) {
        struct hr_node_memory *node = &usage->nodes[hr_run_rank(run, row->rank)->node];
        if (row->memory_bytes > 0 && node->fullest &&
            node->limit_bytes > node->fullest->limit_bytes)
            node->limit_bytes = fmin(node->limit_bytes, (double)row->memory_bytes);
    }
}

static void sum_nodes(const struct hr_run_model *run, struct hr_memory_usage *usage) {
    g_autofree struct sum *sums = g_new0(struct sum, run->hosts->len);
    for (size_t i = 0; i < run->hosts->len; i++) {
        sums[i].all_shared_bytes = NAN;
        usage->nodes[i] = (struct hr_node_memory){
            .peak_bytes = NAN, .growth_bytes_per_s = NAN, .limit_bytes = NAN};
    }
    for (const struct hr_rank_memory *rank = usage->ranks; rank < usage->ranks + run->rank_count;
         rank++) {
        struct hr_node_memory *node = &usage->nodes[rank->rank->node];
        node->ranks++;
        node->peak_bytes = usage->missing ? NAN : fmax(node->peak_bytes, rank->peak_bytes);
        if (!isnan(rank->growth.bytes_per_s))
            node->growth_bytes_per_s = fmax(node->growth_bytes_per_s, 0) + rank->growth.bytes_per_s;
        add_rank(usage, rank, &sums[rank->rank->node]);
    }
    for (size_t i = 0; i < run->hosts->len && !usage->missing; i++)
        for (int step = 0; step < HR_MEMORY_STEPS; step++) {
            struct hr_node_memory *node = &usage->nodes[i];
            node->resident_bytes[step] = without_files(&sums[i], step) + sums[i].most_files[step];
            node->peak_bytes = fmax(node->peak_bytes, node->resident_bytes[step]);
        }
}

static void *new_usage(const struct hr_run_model *run) {
    struct hr_memory_usage *usage = g_new0(struct hr_memory_usage, 1);
    usage->ranks = g_new0(struct hr_rank_memory, run->rank_count);
    usage->nodes = g_new0(struct hr_node_memory, run->hosts->len);
    usage->pools = g_ptr_array_new_with_free_func(g_free);
    usage->step_s = 1e-9;
    if (!run->timed)
        usage->missing = "`headroom count` does not follow memory.";
    else if (run->profile.memory_bins.count == 0)
        usage->missing = "the profile has no memory over time: an earlier Headroom measured it, or "
                         "/proc could not be read.";
    read_ranks(run, usage);
    find_worst_ranks(run, usage);
    sum_nodes(run, usage);
    if (!usage->missing)
        find_pools(run, usage);
    return usage;
}

static void free_usage(void *pointer) {
    struct hr_memory_usage *usage = pointer;
    g_free(usage->ranks);
    g_free(usage->nodes);
    g_ptr_array_unref(usage->pools);
    g_free(usage);
}

const struct hr_memory_usage *hr_memory_usage_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "memory usage", new_usage, free_usage);
}

double hr_pool_fullness(const struct hr_memory_pool *pool) {
    return pool ? pool->peak_bytes / pool->limit_bytes : NAN;
}

char *hr_name_limit(const struct hr_run_model *run, const struct hr_memory_pool *pool) {
    static const char *const names[HR_LIMIT_KIND_COUNT] = {
        [HR_LIMIT_NODE] = "the node's",
        [HR_LIMIT_SLURM] = "the Slurm job's limit of",
        [HR_LIMIT_CGROUP] = "the cgroup's limit of",
        [HR_LIMIT_ULIMIT] = "a process's ulimit of"};
    bool has_several = run->hosts->len > 1;
    return g_strconcat(names[pool->kind], " ", hr_show(HR_KIND_BYTES, pool->limit_bytes).text,
                       has_several ? " on " : NULL, (char *)run->hosts->pdata[pool->node], NULL);
}
