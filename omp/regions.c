#include "omp/regions.h"

#include "omp/teams.h"

enum { REGION_BITS = 9 };

bool hr_regions_create(struct hr_places *regions) {
    return hr_places_create(regions, sizeof(struct hr_region_row), REGION_BITS, 1);
}

void hr_region_count_start(struct hr_region_row *row, int64_t fork_time, int64_t join_time) {
    HR_BUMP(row->starts, hr_clock_runs());
    HR_BUMP(row->wall, hr_max(0, join_time - hr_max(fork_time, hr_window_start())));
}

static struct hr_region_row *row_of(const struct hr_record *record, size_t position) {
    const struct hr_omp_thread *omp = HR_ACQUIRE(record->omp);
    return omp ? hr_places_row(&omp->regions, position) : NULL;
}

static void clear(const struct hr_record *record) {
    struct hr_region_row *row;
    for (size_t i = 0; (row = row_of(record, i)); i++) {
        HR_STORE(row->starts, 0);
        HR_STORE(row->wall, 0);
        HR_STORE(row->corrections.idle_to_imbalance, 0);
        HR_STORE(row->corrections.imbalance_to_overhead, 0);
        for (int state = 0; state < HR_STATE_COUNT; state++)
            HR_STORE(row->ticks[state], 0);
    }
}

void hr_regions_reset(int64_t now) {
    (void)now;
    HR_EACH_SLOT(slot)
        clear(&slot->record);
}

/* Adds the instance that is still running. In a killed job, that may be nearly all of the time. */
static void add_running_instance(const struct hr_record *record, const struct hr_region_row *row,
                                 const struct hr_thread *thread, struct hr_region *region,
                                 double seconds_per_tick) {
    if (HR_LOAD(record->region_ticks) == row->ticks && thread->last_state != HR_IDLE)
        region->state_s[thread->last_state] += thread->last_state_s;
    for (const struct hr_team *team = HR_ACQUIRE(record->omp->outermost); team;
         team = HR_ACQUIRE(team->inner)) {
        uint64_t instance = HR_LOAD(team->open.instance);
        if (instance && HR_LOAD(team->primary.region) == row) {
            int64_t fork_time =
                hr_max(HR_LOAD(team->forks[instance % HR_FORKS].time), hr_window_start());
            region->starts++;
            region->wall_s += seconds_per_tick * (double)hr_max(0, hr_now() - fork_time);
        }
    }
}

void hr_regions_collect(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                        struct hr_thread *thread) {
    const struct hr_record *record = &slot->record;
    double seconds_per_tick = snapshot->seconds_per_tick;
    const struct hr_region_row *row;
    for (size_t i = 0; (row = row_of(record, i)); i++) {
        struct hr_region region = {.rank = thread->rank,
                                   .thread = thread->thread,
                                   .module = row->place.module,
                                   .offset = row->place.offset,
                                   .starts = HR_LOAD(row->starts),
                                   .wall_s = seconds_per_tick * (double)HR_LOAD(row->wall)};
        int64_t ticks[HR_STATE_COUNT];
        for (int state = 0; state < HR_STATE_COUNT; state++)
            ticks[state] = HR_LOAD(row->ticks[state]);
        int64_t shortest = HR_LOAD(row->corrections.imbalance_to_overhead);
        ticks[HR_OMP_IMBALANCE] += HR_LOAD(row->corrections.idle_to_imbalance) - shortest;
        ticks[HR_OMP_OVERHEAD] += shortest;
        hr_states_to_seconds(ticks, seconds_per_tick, region.state_s);
        add_running_instance(record, row, thread, &region, seconds_per_tick);
        bool in_window = false;
        for (int state = 0; state < HR_STATE_COUNT; state++)
            in_window |= region.state_s[state] > 0;
        struct hr_region *added = in_window ? HR_ADD(snapshot->profile, regions) : NULL;
        if (added)
            *added = region;
    }
}
