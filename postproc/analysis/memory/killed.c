/* The kernel ends a process with SIGKILL, which leaves no last word. But a rank saves each time
 * that the room under its limit has halved, so its last save is close to the end. */
#include "postproc/analysis/memory/killed.h"

#include "postproc/store/liveness.h"
#include "postproc/util/words.h"

#include <math.h>

static const double FULL = 0.9, NEARLY_FULL = 0.75;
/* A rank that grows looks at the room several times within this. */
static const double UNSEEN_S = 0.75;
enum { RECENT_BINS = 3 };

struct signs {
    double rise_bytes_per_s;
    bool has_silent_rank, has_abort, has_crash, kernel_killed;
};

static double recent_rise(const struct hr_rank_memory *rank) {
    if (rank->bin_count < 2)
        return 0;
    g_autofree struct hr_memory_bin *bins = hr_bins_of(rank);
    const struct hr_memory_bin *last = &bins[rank->bin_count - 1];
    const struct hr_memory_bin *before = last - MIN(RECENT_BINS, rank->bin_count - 1);
    double seconds = last->end_s - before->end_s;
    return seconds > 0 ? fmax((double)last->most_bytes - (double)before->most_bytes, 0) / seconds
                       : 0;
}

static void add_signs(const struct hr_rank_memory *rank, struct signs *signs) {
    const struct hr_rank *row = rank->rank->row;
    signs->rise_bytes_per_s += recent_rise(rank);
    signs->has_silent_rank |= !row->complete && !*row->ending;
    /* As after a failed allocation. SIGTERM and the like come from outside. */
    signs->has_abort |= !row->complete && *row->ending &&
                        (!g_str_has_prefix(row->ending, "SIG") ||
                         g_str_equal(row->ending, "SIGABRT") || g_str_equal(row->ending, "SIGBUS"));
    signs->has_crash |= !row->complete && g_str_equal(row->ending, "SIGSEGV");
    signs->kernel_killed |= rank->row->kill_seen_s >= rank->end_s - HR_SILENCE_S;
}

static enum hr_memory_blame blame_for(const struct hr_memory_pool *pool, const struct signs *signs,
                                      bool lacks_ranks) {
    double fullness = pool->lately_bytes / pool->limit_bytes;
    bool at_limit = fullness >= FULL ||
                    pool->lately_bytes + UNSEEN_S * signs->rise_bytes_per_s >= pool->limit_bytes;
    if (signs->kernel_killed && (signs->has_silent_rank || lacks_ranks))
        return HR_BLAME_LIKELY;
    /* Nobody is killed for a ulimit. An allocation fails instead, which may have been large. */
    if (pool->kind == HR_LIMIT_ULIMIT && (signs->has_abort || signs->has_crash))
        return at_limit ? HR_BLAME_LIKELY : HR_BLAME_POSSIBLE;
    if (signs->has_silent_rank && at_limit)
        return HR_BLAME_LIKELY;
    if (signs->has_silent_rank ? fullness >= NEARLY_FULL : signs->has_abort && at_limit)
        return HR_BLAME_POSSIBLE;
    return HR_BLAME_UNLIKELY;
}

static bool is_worse(const struct hr_memory_verdict *a, const struct hr_memory_verdict *b) {
    if (!b->pool || a->blame != b->blame)
        return a->blame > b->blame;
    return a->pool->lately_bytes / a->pool->limit_bytes >
           b->pool->lately_bytes / b->pool->limit_bytes;
}

struct hr_memory_verdict hr_memory_verdict_of(const struct hr_run_model *run) {
    if (!run->cut_short || hr_liveness(&run->profile) != HR_ENDED)
        return (struct hr_memory_verdict){.blame = HR_BLAME_NOT_ASKED};
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    g_autoptr(GHashTable) by_pool = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < usage->pools->len; i++)
        g_hash_table_insert(by_pool, usage->pools->pdata[i], g_new0(struct signs, 1));
    for (size_t i = 0; i < run->rank_count; i++)
        if (usage->ranks[i].pool)
            add_signs(&usage->ranks[i], g_hash_table_lookup(by_pool, usage->ranks[i].pool));
    struct hr_memory_verdict worst = {.blame = HR_BLAME_UNKNOWN};
    for (size_t i = 0; i < usage->pools->len; i++) {
        const struct hr_memory_pool *pool = usage->pools->pdata[i];
        const struct signs *signs = g_hash_table_lookup(by_pool, pool);
        struct hr_memory_verdict verdict = {blame_for(pool, signs, run->lacks_ranks), pool,
                                            signs->rise_bytes_per_s, signs->kernel_killed};
        if (is_worse(&verdict, &worst))
            worst = verdict;
    }
    return worst;
}

char *hr_memory_verdict_text(const struct hr_run_model *run,
                             const struct hr_memory_verdict *verdict) {
    static const char *const openings[HR_BLAME_COUNT] = {
        [HR_BLAME_UNLIKELY] = "Memory is not the likely cause",
        [HR_BLAME_POSSIBLE] = "Memory may be the cause",
        [HR_BLAME_LIKELY] = "Memory is the likely cause"};
    const struct hr_memory_pool *pool = verdict->pool;
    if (!pool)
        return NULL;
    g_autofree char *limit = hr_name_limit(run, pool);
    GString *text = g_string_new(openings[verdict->blame]);
    g_string_append_printf(text, ": at the last save %s was in use, %s of %s",
                           hr_show(HR_KIND_BYTES, pool->lately_bytes).text,
                           hr_show(HR_KIND_SHARE, pool->lately_bytes / pool->limit_bytes).text,
                           limit);
    if (pool->kind != HR_LIMIT_ULIMIT && pool->others_bytes > (1 - FULL) * pool->lately_bytes)
        g_string_append_printf(
            text, " (the ranks there held %s of it)",
            hr_show(HR_KIND_BYTES, pool->lately_bytes - pool->others_bytes).text);
    if (verdict->blame > HR_BLAME_UNLIKELY && verdict->rise_bytes_per_s >= 1 << 20)
        g_string_append_printf(text, ", and it rose by %s a second",
                               hr_show(HR_KIND_BYTES, verdict->rise_bytes_per_s).text);
    g_string_append_c(text, '.');
    if (verdict->blame == HR_BLAME_LIKELY && verdict->kernel_killed)
        g_string_append(text, " The node's kernel killed a process for lack of memory just then.");
    else if (verdict->blame > HR_BLAME_UNLIKELY && pool->kind == HR_LIMIT_ULIMIT)
        g_string_append(text, " That counts all that is mapped, and makes allocations fail.");
    else if (verdict->blame == HR_BLAME_UNLIKELY && pool->kind != HR_LIMIT_ULIMIT &&
             pool->lately_bytes >= NEARLY_FULL * pool->limit_bytes)
        g_string_append(text, " But the ranks there had time to save, and a lack of memory gives "
                              "none.");
    return g_string_free(text, false);
}
