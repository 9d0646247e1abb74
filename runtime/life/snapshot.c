#include "runtime/life/snapshot.h"

#include "runtime/calls/call_counts.h"
#include "runtime/core/messages.h"
#include "runtime/core/slots.h"
#include "runtime/life/service.h"
#include "runtime/life/window.h"
#include "runtime/profile/summary.h"
#include "runtime/sampler/modules.h"

#include <math.h>
#include <stdlib.h>

static const struct hr_part *parts[2];

#define EACH_PART(part)                                                                            \
    for (const struct hr_part *part, **next = parts;                                               \
         next < parts + HR_LENGTH(parts) && (part = HR_ACQUIRE(*next)); next++)

void hr_add_part(const struct hr_part *part) {
    for (size_t i = 0; i < HR_LENGTH(parts); i++) {
        const struct hr_part *there = NULL;
        if (__atomic_compare_exchange_n(&parts[i], &there, part, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED) ||
            there == part)
            return;
    }
}

void hr_parts_settle(void) {
    EACH_PART(part)
        if (part->settle)
            part->settle();
}

void hr_parts_clear(struct hr_record *record) {
    EACH_PART(part)
        if (part->clear)
            part->clear(record);
}

void hr_parts_abandon(struct hr_record *self, int64_t now) {
    EACH_PART(part)
        if (part->abandon)
            part->abandon(self, now);
}

void hr_parts_jump(struct hr_record *self, uintptr_t target) {
    EACH_PART(part)
        if (part->jump)
            part->jump(self, target);
}

struct moment {
    int64_t now;
    double seconds_per_tick;
};

static void add_thread(struct hr_profile *profile, struct hr_slot *slot, struct moment moment) {
    const struct hr_record *record = &slot->record;
    struct hr_thread *row = HR_ADD(profile, threads);
    if (!row)
        return;
    struct hr_place start = hr_known_place((uintptr_t)HR_LOAD(slot->start));
    row->rank = profile->ranks.rows->rank;
    row->thread = (int)profile->threads.count - 1;
    row->tid = slot->tid;
    row->role = (int)slot->role;
    if (start.category == HR_CATEGORY_OPENMP && slot->role == HR_ROLE_PROGRAM)
        row->role = HR_ROLE_OPENMP;
    row->team_member = HR_LOAD(record->team_member);
    row->lives = slot->lives;
    row->start_module = start.module;
    row->start_offset = start.offset;
    row->last_call = -1;
    row->last_state = hr_visible_state(record);
    row->last_state_s =
        moment.seconds_per_tick *
        (double)hr_clamp(moment.now - HR_LOAD(record->since), 0, moment.now - hr_window_start());

    struct hr_totals totals = hr_record_totals(record, moment.now);
    hr_totals_add(&totals, &slot->history.at_window_start, -1);
    hr_states_to_seconds(totals.ticks, moment.seconds_per_tick, row->state_s);
    hr_usage_describe(&slot->usage, profile, row);
    hr_counters_collect_thread(&slot->counters, profile, row);
    hr_sampler_collect_thread(slot, profile, row);
    hr_phases_collect_thread(&slot->history, &slot->record, profile, row, moment.now,
                             moment.seconds_per_tick);
    EACH_PART(part)
        part->collect_thread(record, profile, row, moment.seconds_per_tick);
}

/* What one change of state takes here, in ticks. */
static double switch_ticks(void) {
    enum { SWITCHES = 64 };
    struct hr_record scratch = {0};
    int64_t shortest = INT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        int64_t start = hr_raw_ticks();
        for (int i = 0; i < SWITCHES; i++)
            hr_switch(&scratch, i % 2 ? HR_USEFUL : HR_OMP_OVERHEAD, hr_raw_ticks());
        shortest = hr_min(shortest, hr_raw_ticks() - start);
    }
    return (double)shortest / SWITCHES;
}

static double own_cost_s(double seconds_per_tick) {
    double per_switch = switch_ticks(), most = 0;
    HR_EACH_SLOT(slot)
        most = fmax(most, per_switch * (double)HR_LOAD(slot->record.version) / 2 +
                              (double)HR_LOAD(slot->sampler.handler_ticks));
    return most * seconds_per_tick + hr_service_cpu_s();
}

/* `slots` is in the order of /threads, and is reordered. */
static void add_timeline(struct hr_profile *profile, struct hr_slot **slots, struct moment moment) {
    const struct hr_rank *rank = profile->ranks.rows;
    bool counted[HR_MAX_SLOTS];
    hr_counted_threads(profile->threads.rows, profile->threads.count, rank->window_s, counted);
    size_t kept = 0;
    for (size_t i = 0; i < profile->threads.count; i++)
        if (counted[i])
            slots[kept++] = slots[i];
    hr_timeline_collect(profile, rank->rank, slots, kept, moment.now, moment.seconds_per_tick);
}

static void add_threads(struct hr_profile *profile, struct moment moment) {
    static struct hr_slot *in_order[HR_MAX_SLOTS]; /* Guarded by the lock. */
    size_t count = 0;
    struct hr_binding binding = {0};
    for (int helpers = false; helpers <= true; helpers++) {
        HR_EACH_SLOT(slot) {
            if (slot->lives == 0 || (slot->role == HR_ROLE_MPI) != helpers)
                continue;
            add_thread(profile, in_order[count++] = slot, moment);
            if (!helpers)
                hr_binding_add(&binding, &slot->usage.binding);
        }
    }
    profile->ranks.rows->binding = hr_binding_text(&binding, profile);
    if (!profile->out_of_memory)
        add_timeline(profile, in_order, moment);
}

void hr_take_snapshot(struct hr_profile *profile) {
    struct hr_rank *rank = profile->ranks.rows;
    hr_lock(&hr_slots_lock);
    if (hr_clock_runs())
        hr_slots_account(true);
    struct moment moment = {hr_now(), hr_seconds_per_tick()};
    rank->window_s = moment.seconds_per_tick * (double)(moment.now - hr_window_start());
    rank->late_s = NAN;
    rank->own_cost_s = own_cost_s(moment.seconds_per_tick);
    add_threads(profile, moment);
    hr_counters_collect(profile);
    hr_unlock(&hr_slots_lock);

    EACH_PART(part)
        if (part->collect_rank)
            part->collect_rank(profile, rank, moment.seconds_per_tick);
    hr_call_counts_collect(profile, rank->rank);
    hr_notes_collect(profile);
    hr_profile_list_locations(profile);
    hr_modules_collect(profile);
    hr_profile_distinct(profile);
}
