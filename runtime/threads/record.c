#include "runtime/threads/record.h"

#include <sched.h>

bool hr_region_is_open(const struct hr_record *record) {
    const struct hr_open_region *open = HR_ACQUIRE(record->open_region);
    return open && HR_LOAD(open->instance) == HR_LOAD(record->region_instance);
}

enum hr_state hr_visible_state(const struct hr_record *record) {
    enum hr_state state = HR_LOAD(record->state);
    return state == HR_IDLE && hr_region_is_open(record) ? HR_OMP_IMBALANCE : state;
}

static void interrupt_polls(struct hr_record *record, int64_t now) {
    enum { LONGEST_PERIOD_TICKS = 1 << 25 }; /* Some 12 ms. */
    struct hr_polls *polls = &record->polls;
    HR_STORE(polls->untimed_left, HR_INTERRUPTED);
    bool is_frequent = now - polls->sampled_at < LONGEST_PERIOD_TICKS;
    HR_STORE(polls->sampled_until, is_frequent ? now + LONGEST_PERIOD_TICKS : 0);
    polls->sampled_at = now;
    /* An untimed poll may hang, and the threads that wait meanwhile must learn what for. */
    if (record->state == HR_MPI && record->version % 2 == 0)
        HR_STORE(record->mpi_clock, 2 * (record->ticks[HR_MPI] - record->since) + 1);
}

enum hr_state hr_sampled_state(struct hr_record *record) {
    int64_t now = hr_now();
    interrupt_polls(record, now);
    enum hr_state state = hr_visible_state(record);
    return state == HR_USEFUL && hr_is_between_spins(record, now) ? HR_MPI : state;
}

void hr_record_repair(struct hr_record *self) {
    if (self->version % 2 == 0)
        return;
    /* All time up to `since` is booked, whether or not the change got that far. */
    int64_t booked = 0;
    for (int state = 0; state < HR_STATE_COUNT; state++)
        booked += self->ticks[state];
    HR_STORE(self->since, booked);
    HR_STORE(self->mpi_clock,
             2 * self->ticks[HR_MPI] + (self->state == HR_MPI ? 1 - 2 * booked : 0));
    hr_keep_order();
    HR_BUMP(self->version, 1);
}

static bool try_copy(const struct hr_record *record, struct hr_record *copy) {
    int64_t version = HR_LOAD(record->version);
    hr_keep_order();
    copy->state = hr_visible_state(record);
    copy->since = HR_LOAD(record->since);
    copy->main_mpi_since = HR_LOAD(record->main_mpi_since);
    for (int state = 0; state < HR_STATE_COUNT; state++)
        copy->ticks[state] = HR_LOAD(record->ticks[state]);
    hr_keep_order();
    return version % 2 == 0 && version == HR_LOAD(record->version);
}

struct hr_totals hr_record_totals(const struct hr_record *record, int64_t now) {
    struct hr_record copy = {0};
    /* Bounded, because the owner may be held in mid-change by a fatal signal. */
    for (int attempt = 1; !try_copy(record, &copy) && attempt < 200; attempt++)
        if (attempt > 190)
            sched_yield();
    hr_switch(&copy, copy.state, now);

    int64_t joining = HR_LOAD(record->corrections.idle_to_imbalance);
    int64_t shortest = HR_LOAD(record->corrections.imbalance_to_overhead);
    copy.ticks[HR_IDLE] -= joining;
    copy.ticks[HR_OMP_IMBALANCE] += joining - shortest;
    copy.ticks[HR_OMP_OVERHEAD] += shortest;

    /* The owner may have gone on past `now` before we looked. */
    struct hr_totals totals = {0};
    int64_t sum = 0;
    for (int state = 0; state < HR_STATE_COUNT; state++)
        sum += totals.ticks[state] = copy.ticks[state] + HR_LOAD(record->moved[state]);
    totals.ticks[copy.state] += now - sum;
    return totals;
}

void hr_totals_add(struct hr_totals *sum, const struct hr_totals *more, int sign) {
    for (int state = 0; state < HR_STATE_COUNT; state++)
        sum->ticks[state] += sign * more->ticks[state];
}

void hr_states_to_seconds(const int64_t ticks[HR_STATE_COUNT], double seconds_per_tick,
                          double seconds[HR_STATE_COUNT]) {
    /* Reading a running thread, or one with corrections still to come, can leave a state a little
     * under zero. The others make that up in proportion. */
    int64_t sum = 0, positive = 0;
    for (int state = 0; state < HR_STATE_COUNT; state++) {
        sum += ticks[state];
        positive += hr_max(ticks[state], 0);
    }
    double scale = sum > 0 ? seconds_per_tick * ((double)sum / (double)positive) : 0;
    for (int state = 0; state < HR_STATE_COUNT; state++)
        seconds[state] = scale * (double)hr_max(ticks[state], 0);
}
