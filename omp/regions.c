#include "omp/regions.h"

#include "omp/teams.h"

enum { REGION_BITS = 9 };

bool hr_regions_create(struct hr_places *regions) {
    return hr_places_create(regions, sizeof(struct hr_region_row), REGION_BITS, 1);
}

static int64_t measured_since(int64_t fork_time, int64_t now) {
    return hr_max(0, now - hr_max(fork_time, hr_window_start()));
}

void hr_region_count_start(struct hr_region_row *row, struct hr_region_row *outer,
                           int64_t fork_time, int64_t join_time) {
    int64_t wall = measured_since(fork_time, join_time);
    HR_BUMP(row->starts, hr_clock_runs());
    HR_BUMP(row->wall, wall);
    if (outer && outer != row)
        HR_BUMP(outer->nested, wall);
}

#define EACH_TEAM(team, omp)                                                                       \
    for (const struct hr_team *team = HR_ACQUIRE((omp)->outermost); team;                          \
         team = HR_ACQUIRE(team->inner))

/* The distinct regions that one look has found open. */
struct open_regions {
    size_t count;
    const struct hr_place *places[64];
};

static bool was_found_before(struct open_regions *open, const struct hr_place *place) {
    for (size_t i = 0; i < open->count; i++)
        if (open->places[i]->module == place->module && open->places[i]->offset == place->offset)
            return true;
    if (open->count < HR_LENGTH(open->places))
        open->places[open->count++] = place;
    return false;
}

static void look_at_teams(const struct hr_omp_thread *omp, struct open_regions *open) {
    EACH_TEAM(team, omp) {
        struct hr_region_row *row = HR_ACQUIRE(team->primary.region);
        if (!row || !HR_LOAD(team->open.instance))
            return;
        HR_BUMP(row->looks, 1);
        HR_BUMP(row->doubled_looks, was_found_before(open, &row->place));
    }
}

/* A region can be open several times at once: in several threads, or in a recursion. To count that
 * at each fork, threads would have to share a cache line. So it is sampled. */
int64_t hr_regions_glance(void) {
    struct open_regions open = {0};
    HR_EACH_SLOT(slot) {
        const struct hr_omp_thread *omp = HR_ACQUIRE(slot->record.omp);
        if (omp && hr_clock_runs())
            look_at_teams(omp, &open);
    }
    return HR_WITH_NEXT_TICK;
}

static struct hr_region_row *row_of(const struct hr_record *record, size_t position) {
    const struct hr_omp_thread *omp = HR_ACQUIRE(record->omp);
    return omp ? hr_places_row(&omp->regions, position) : NULL;
}

/* A thread books its present state only when it leaves it, and then with the part before `now`. */
static void take_off_earlier_time(const struct hr_record *record, struct hr_region_row *row,
                                  int64_t now) {
    enum hr_state state = hr_visible_state(record);
    if (HR_LOAD(record->region_ticks) == row->ticks && state != HR_IDLE)
        HR_STORE(row->ticks[state], hr_min(0, HR_LOAD(record->since) - now));
}

static void clear(const struct hr_record *record, int64_t now) {
    struct hr_region_row *row;
    for (size_t i = 0; (row = row_of(record, i)); i++) {
        HR_STORE(row->starts, 0);
        HR_STORE(row->wall, 0);
        HR_STORE(row->nested, 0);
        HR_STORE(row->looks, 0);
        HR_STORE(row->doubled_looks, 0);
        HR_STORE(row->corrections.idle_to_imbalance, 0);
        HR_STORE(row->corrections.imbalance_to_overhead, 0);
        for (int state = 0; state < HR_STATE_COUNT; state++)
            HR_STORE(row->ticks[state], 0);
        take_off_earlier_time(record, row, now);
    }
}

void hr_regions_reset(int64_t now) {
    HR_EACH_SLOT(slot)
        clear(&slot->record, now);
}

/* Adds the instance that is still running. In a killed job, that may be nearly all of the time. */
static void add_running_instance(const struct hr_record *record, const struct hr_region_row *row,
                                 const struct hr_thread *thread, struct hr_region *region,
                                 double seconds_per_tick) {
    if (HR_LOAD(record->region_ticks) == row->ticks && thread->last_state != HR_IDLE)
        region->state_s[thread->last_state] += thread->last_state_s;
    EACH_TEAM(team, record->omp) {
        if (!HR_ACQUIRE(team->open.instance))
            return;
        int64_t fork_time = HR_LOAD(team->fork_time);
        double open_s = seconds_per_tick * (double)measured_since(fork_time, hr_now());
        if (HR_LOAD(team->primary.region) == row) {
            region->starts++;
            region->wall_s += open_s;
        } else if (HR_LOAD(team->outer_region) == row) {
            region->nested_s += open_s;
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
                                   .wall_s = seconds_per_tick * (double)HR_LOAD(row->wall),
                                   .nested_s = seconds_per_tick * (double)HR_LOAD(row->nested),
                                   .doubled_looks = HR_LOAD(row->doubled_looks),
                                   .looks = HR_LOAD(row->looks)};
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
