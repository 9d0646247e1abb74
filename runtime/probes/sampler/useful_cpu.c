#include "runtime/probes/sampler/useful_cpu.h"

#include <math.h>

/* In ticks. */
struct useful_cpu {
    int64_t last_time, last_useful; /* At the last sample. */
    int64_t sampled_cpu;
    /* Two estimates that each fall short for one kind of thread, so the larger counts. The first
     * is for threads that spin in their waits, the second for those that sleep or yield. */
    int64_t by_absence, by_sample;
    int64_t guessed; /* How much rests on the choice of the state in which it was off its core. */
};

/* From one sample to the next. */
struct interval {
    int64_t wall, useful, cpu;
};

static struct useful_cpu *state_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_useful_cpu_probe, slot);
}

static int64_t absence(struct interval interval) { return hr_max(0, interval.wall - interval.cpu); }

static int64_t useful_cpu_if(struct interval interval, bool absent_while_useful) {
    return hr_clamp(interval.useful - (absent_while_useful ? absence(interval) : 0), 0,
                    hr_max(0, interval.cpu));
}

static bool is_mostly_useful(struct interval interval) {
    return 2 * interval.useful > interval.wall;
}

void hr_useful_cpu_sample(const struct hr_slot *slot, int64_t cpu_ns) {
    struct useful_cpu *state = state_of(slot);
    const struct hr_record *record = &slot->record;
    int64_t now = hr_now(), in_state = hr_max(0, now - record->since);
    bool is_useful = record->state == HR_USEFUL;
    /* In the middle of a change, the time since the last may be booked already. */
    int64_t useful = record->ticks[HR_USEFUL] + (is_useful && record->version % 2 == 0) * in_state;
    struct interval interval = {now - HR_LOAD(state->last_time),
                                useful - HR_LOAD(state->last_useful),
                                (int64_t)(1e-9 * (double)cpu_ns / hr_seconds_per_tick())};
    /* A sample that falls due as the thread loses its core is taken when it has it back. */
    bool absent_while_useful =
        in_state >= absence(interval) ? is_useful : is_mostly_useful(interval);
    HR_BUMP(state->by_absence, useful_cpu_if(interval, absent_while_useful));
    HR_BUMP(state->by_sample, useful_cpu_if(interval, !is_useful));
    HR_BUMP(state->guessed, useful_cpu_if(interval, false) - useful_cpu_if(interval, true));
    HR_BUMP(state->sampled_cpu, interval.cpu);
    HR_STORE(state->last_time, now);
    HR_STORE(state->last_useful, useful);
}

bool hr_useful_cpu_is_guessed(const struct hr_slot *slot) {
    enum { TELLING_PART = 16 };
    const struct useful_cpu *state = state_of(slot);
    return HR_LOAD(state->guessed) > HR_LOAD(state->sampled_cpu) / TELLING_PART;
}

static void reset(int64_t now) {
    HR_EACH_SLOT(slot) {
        struct useful_cpu *state = state_of(slot);
        HR_STORE(state->last_time, now);
        HR_STORE(state->last_useful, slot->at_window_start.ticks[HR_USEFUL]);
        HR_STORE(state->sampled_cpu, 0);
        HR_STORE(state->by_absence, 0);
        HR_STORE(state->by_sample, 0);
        HR_STORE(state->guessed, 0);
    }
}

static void collect_thread(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                           struct hr_thread *row) {
    const struct useful_cpu *state = state_of(slot);
    int64_t sampled_cpu = HR_LOAD(state->sampled_cpu);
    struct interval rest = {snapshot->now - HR_LOAD(state->last_time),
                            hr_record_totals(&slot->record, snapshot->now).ticks[HR_USEFUL] -
                                HR_LOAD(state->last_useful),
                            (int64_t)(row->cpu_s / snapshot->seconds_per_tick) - sampled_cpu};
    int64_t ticks =
        hr_max(HR_LOAD(state->by_absence), HR_LOAD(state->by_sample)) + useful_cpu_if(rest, false);
    double most_s = fmin(row->cpu_s, row->state_s[HR_USEFUL]);
    row->useful_cpu_s =
        sampled_cpu ? fmin(snapshot->seconds_per_tick * (double)ticks, most_s) : NAN;
}

struct hr_probe hr_useful_cpu_probe = {
    .thread_bytes = sizeof(struct useful_cpu),
    .reset = reset,
    .collect_thread = collect_thread,
};
