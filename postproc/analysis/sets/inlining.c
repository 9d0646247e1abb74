#include "postproc/analysis/sets/inlining.h"

static bool any_is(const GPtrArray *repeats, enum hr_inlining_state state) {
    for (guint i = 0; i < repeats->len; i++)
        if (((const struct hr_digest *)repeats->pdata[i])->inlining == state)
            return true;
    return false;
}

/* Only the parts depend on it. */
static bool merge_inlining(struct hr_digest *digest, struct hr_error *error) {
    g_autoptr(hr_run_model) run = hr_load_with_counts(digest->path, digest->counts, true, error);
    if (!run)
        return false;
    struct hr_digest *merged = hr_digest_new(run);
    for (int kind = 0; kind < HR_PART_KINDS; kind++) {
        g_clear_pointer(&digest->parts[kind], g_hash_table_unref);
        digest->parts[kind] = g_steal_pointer(&merged->parts[kind]);
    }
    hr_digest_free(merged);
    digest->inlining = HR_INLINING_MERGED;
    return true;
}

bool hr_level_inlining(GPtrArray *const *sets, size_t count, bool always, struct hr_error *error) {
    bool merges = always;
    for (size_t set = 0; set < count; set++)
        merges |= any_is(sets[set], HR_INLINING_UNKNOWN);
    for (size_t set = 0; merges && set < count; set++)
        for (guint i = 0; i < sets[set]->len; i++) {
            struct hr_digest *digest = sets[set]->pdata[i];
            if (digest->inlining == HR_INLINING_APART && !merge_inlining(digest, error))
                return false;
        }
    return true;
}

bool hr_has_merged_inlining(const GPtrArray *benchmarks) {
    for (guint i = 0; i < benchmarks->len; i++) {
        const struct hr_benchmark *benchmark = benchmarks->pdata[i];
        for (size_t side = 0; side < benchmark->side_count; side++)
            if (any_is(benchmark->repeats[side], HR_INLINING_MERGED))
                return true;
    }
    return false;
}
