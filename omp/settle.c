#include "omp/settle.h"

/* Consecutive corrections for one member and region, summed to save atomic operations. */
struct correction_sum {
    struct hr_region_row *region;
    int64_t join_wait, shortest;
};

static void add_atomically(struct hr_corrections *corrections, const struct correction_sum *sum) {
    /* A pooled thread may be in two teams' logs, and both may be settled at once. */
    __atomic_add_fetch(&corrections->idle_to_imbalance, sum->join_wait, __ATOMIC_RELAXED);
    __atomic_add_fetch(&corrections->imbalance_to_overhead, sum->shortest, __ATOMIC_RELAXED);
}

static void flush(struct correction_sum *sum) {
    if (sum->region) {
        add_atomically(&sum->region->corrections, sum);
        add_atomically(sum->region->thread_corrections, sum);
    }
    *sum = (struct correction_sum){0};
}

static void correct(struct correction_sum *sum, struct hr_region_row *region, int64_t join_wait,
                    int64_t shortest) {
    if (region != sum->region)
        flush(sum);
    sum->region = region;
    sum->join_wait += join_wait;
    sum->shortest += shortest;
}

/* Both return NULL for a member that was not in the team, or that skipped the barrier because the
 * region was cancelled. */

static const struct hr_join_entry *join_entry(const struct hr_team *team, int member,
                                              uint64_t instance) {
    const struct hr_join_entry *entry = &team->logs[member].joins[instance % HR_LOGGED_JOINS];
    return member < team->joins[instance % HR_LOGGED_JOINS].size && entry->instance == instance
               ? entry
               : NULL;
}

static const struct hr_barrier_entry *barrier_entry(const struct hr_team *team, int member,
                                                    uint64_t number) {
    size_t at = number % HR_LOGGED_BARRIERS;
    const struct hr_barrier_entry *entry = &team->logs[member].barriers[at];
    return member < team->barrier_sizes[at] && entry->number == number &&
                   entry->instance == team->logs[0].barriers[at].instance
               ? entry
               : NULL;
}

static int64_t wait_until_join(const struct hr_team *team, const struct hr_join_entry *entry) {
    return hr_max(0, team->joins[entry->instance % HR_LOGGED_JOINS].end - entry->since);
}

/* Both go member by member, so that each log is read in order. The logs are in other cores' caches,
 * and prefetching all of them first lets the misses overlap. */

static void settle_joins(struct hr_team *team, uint64_t first, uint64_t end) {
    int64_t *shortest = team->shortest;
    int members = 0;
    for (uint64_t instance = first; instance < end; instance++) {
        shortest[instance - first] = INT64_MAX;
        members = (int)hr_max(members, team->joins[instance % HR_LOGGED_JOINS].size);
    }
    for (int member = 1; member < members; member++)
        for (uint64_t instance = first; instance < end; instance++)
            __builtin_prefetch(&team->logs[member].joins[instance % HR_LOGGED_JOINS]);
    const struct hr_join_entry *entry;
    for (int member = 0; member < members; member++)
        for (uint64_t instance = first; instance < end; instance++)
            if ((entry = join_entry(team, member, instance)))
                shortest[instance - first] = hr_min(shortest[instance - first],
                                                    entry->waited + wait_until_join(team, entry));
    struct correction_sum sum = {0};
    for (int member = 0; member < members; member++)
        for (uint64_t instance = first; instance < end; instance++)
            if ((entry = join_entry(team, member, instance)))
                correct(&sum, entry->region, wait_until_join(team, entry),
                        shortest[instance - first]);
    flush(&sum);
}

static void settle_barriers(struct hr_team *team, uint64_t first, uint64_t end) {
    _Static_assert(HR_LOGGED_BARRIERS <= HR_LOGGED_JOINS, "both use team->shortest");
    int64_t *shortest = team->shortest;
    int members = 0;
    for (uint64_t number = first; number < end; number++) {
        shortest[number - first] = INT64_MAX;
        members = (int)hr_max(members, team->barrier_sizes[number % HR_LOGGED_BARRIERS]);
    }
    for (int member = 1; member < members; member++)
        for (uint64_t number = first; number < end; number++)
            __builtin_prefetch(&team->logs[member].barriers[number % HR_LOGGED_BARRIERS]);
    const struct hr_barrier_entry *entry;
    for (int member = 0; member < members; member++) {
        for (uint64_t number = first; number < end; number++) {
            /* A member that never came did not wait at all. */
            entry = barrier_entry(team, member, number);
            if (member < team->barrier_sizes[number % HR_LOGGED_BARRIERS])
                shortest[number - first] =
                    hr_min(shortest[number - first], entry ? entry->waited : 0);
        }
    }
    struct correction_sum sum = {0};
    for (int member = 0; member < members; member++)
        for (uint64_t number = first; number < end; number++)
            if ((entry = barrier_entry(team, member, number)))
                correct(&sum, entry->region, 0, shortest[number - first]);
    flush(&sum);
}

void hr_settle_team(struct hr_team *team, int64_t now) {
    /* In a running region, others may not have left the barrier that we last passed. */
    bool running = team->open.instance != 0;
    uint64_t joined = team->instance - running;
    uint64_t passed = team->primary.next_barrier;
    if (running && passed > team->first_barrier)
        passed--;
    settle_joins(team, team->settled_instance + 1, joined + 1);
    settle_barriers(team, team->settled_barrier, passed);
    team->settled_instance = joined;
    team->settled_barrier = passed;
    team->settled_at = now;
}
