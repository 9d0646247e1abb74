#include "omp/settle.h"

/* Consecutive corrections for one member and region, summed to save atomic operations. */
struct correction_sum {
    struct hr_region_row *region;
    int64_t join_wait, shortest;
};

static void add_atomically(struct hr_corrections *corrections, struct correction_sum sum) {
    /* A pooled thread may be in two teams' logs, and both may be settled at once. */
    __atomic_add_fetch(&corrections->idle_to_imbalance, sum.join_wait, __ATOMIC_RELAXED);
    __atomic_add_fetch(&corrections->imbalance_to_overhead, sum.shortest, __ATOMIC_RELAXED);
}

static void flush(struct correction_sum sum) {
    if (sum.region) {
        add_atomically(&sum.region->corrections, sum);
        add_atomically(sum.region->thread_corrections, sum);
    }
}

HR_INLINE void correct(struct correction_sum *sum, struct hr_region_row *region, int64_t join_wait,
                       int64_t shortest) {
    if (HR_UNLIKELY(region != sum->region)) {
        flush(*sum);
        *sum = (struct correction_sum){.region = region};
    }
    sum->join_wait += join_wait;
    sum->shortest += shortest;
}

enum { ENTRIES_IN_A_LINE = HR_CACHE_LINE / sizeof(struct hr_join_entry) };

/* Both go member by member, so that each log is read in order. The logs are in other cores' caches,
 * and prefetching all of them first lets the misses overlap. An entry is left from an earlier turn
 * of its ring if the member was not in the team, or skipped the barrier of a cancelled region. */

static int64_t wait_until_join(const struct hr_team *team, const struct hr_join_entry *entry) {
    return hr_max(0, team->joins[entry->instance % HR_LOGGED_JOINS].end - entry->since);
}

static void settle_joins(struct hr_team *team, uint64_t first, uint64_t end) {
    int64_t *shortest = team->shortest;
    int members = 0;
    for (uint64_t instance = first; instance < end; instance++) {
        shortest[instance % HR_LOGGED_JOINS] = INT64_MAX;
        members = (int)hr_max(members, team->joins[instance % HR_LOGGED_JOINS].size);
    }
    const struct hr_member_log *logs = team->logs;
    for (int member = 1; member < members; member++)
        for (uint64_t instance = first; instance < end; instance += ENTRIES_IN_A_LINE)
            __builtin_prefetch(&logs[member].joins[instance % HR_LOGGED_JOINS]);
    for (int member = 0; member < members; member++) {
        for (uint64_t instance = first; instance < end; instance++) {
            size_t at = instance % HR_LOGGED_JOINS;
            const struct hr_join_entry *entry = &logs[member].joins[at];
            if (entry->instance == instance)
                shortest[at] = hr_min(shortest[at], entry->waited + wait_until_join(team, entry));
        }
    }
    struct correction_sum sum = {0};
    for (int member = 0; member < members; member++) {
        for (uint64_t instance = first; instance < end; instance++) {
            size_t at = instance % HR_LOGGED_JOINS;
            const struct hr_join_entry *entry = &logs[member].joins[at];
            if (entry->instance == instance)
                correct(&sum, entry->region, wait_until_join(team, entry), shortest[at]);
        }
    }
    flush(sum);
}

HR_INLINE bool has_passed(const struct hr_member_log *logs, int member, uint64_t number) {
    size_t at = number % HR_LOGGED_BARRIERS;
    return logs[member].barriers[at].number == number &&
           logs[member].barriers[at].instance == logs[0].barriers[at].instance;
}

static void settle_barriers(struct hr_team *team, uint64_t first, uint64_t end) {
    _Static_assert(HR_LOGGED_BARRIERS <= HR_LOGGED_JOINS, "both use team->shortest");
    int64_t *shortest = team->shortest;
    const struct hr_member_log *logs = team->logs;
    int members = 0;
    for (uint64_t number = first; number < end; number++) {
        size_t at = number % HR_LOGGED_BARRIERS;
        shortest[at] = logs[0].barriers[at].waited;
        members = (int)hr_max(members, team->barrier_sizes[at]);
    }
    for (int member = 1; member < members; member++)
        for (uint64_t number = first; number < end; number += ENTRIES_IN_A_LINE)
            __builtin_prefetch(&logs[member].barriers[number % HR_LOGGED_BARRIERS]);
    for (int member = 1; member < members; member++) {
        for (uint64_t number = first; number < end; number++) {
            size_t at = number % HR_LOGGED_BARRIERS;
            if (has_passed(logs, member, number))
                shortest[at] = hr_min(shortest[at], logs[member].barriers[at].waited);
            else if (member < team->barrier_sizes[at])
                shortest[at] = 0; /* A member that never came did not wait at all. */
        }
    }
    struct correction_sum sum = {0};
    for (int member = 0; member < members; member++) {
        for (uint64_t number = first; number < end; number++) {
            size_t at = number % HR_LOGGED_BARRIERS;
            if (has_passed(logs, member, number))
                correct(&sum, logs[member].barriers[at].region, 0, shortest[at]);
        }
    }
    flush(sum);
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
