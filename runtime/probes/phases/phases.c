#include "runtime/probes/phases/phases.h"

#include "runtime/base/messages.h"
#include "runtime/base/own_stack.h"
#include "runtime/threads/own_time.h"
#include "runtime/threads/stage.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static struct phase {
    char name[128];
    int64_t entries;
    int depth; /* It is open while any thread, or any level of a recursion, is in it. */
} phases[HR_MAX_PHASES];
static int phase_count;
uint64_t hr_open_phases;

/* A thread's totals for a phase are those at its ends less those at its beginnings. */
static struct hr_totals *totals_of(const struct hr_slot *slot, int phase) {
    return (struct hr_totals *)hr_probe_data(&hr_phases_probe, slot) + phase;
}

static void note_begin(struct hr_slot *slot, const struct hr_totals *totals, int phase) {
    hr_totals_add(totals_of(slot, phase), totals, -1);
}

static void note_end(struct hr_slot *slot, const struct hr_totals *totals, int phase) {
    hr_totals_add(totals_of(slot, phase), totals, 1);
}

static void note_restart(struct hr_slot *slot, const struct hr_totals *totals, int phase) {
    *totals_of(slot, phase) = (struct hr_totals){0};
    if (phases[phase].depth)
        note_begin(slot, totals, phase);
}

/* Phases that are open stay open. */
static void reset(int64_t now) {
    for (int phase = 0; phase < phase_count; phase++) {
        phases[phase].entries = phases[phase].depth > 0;
        hr_slots_visit_totals(now, note_restart, phase);
    }
}

static struct phase *find(const char *name, bool may_add) {
    for (struct phase *phase = phases; phase < phases + phase_count; phase++)
        if (strncmp(phase->name, name, sizeof phase->name - 1) == 0)
            return phase;
    if (!may_add)
        return NULL;
    if (phase_count == HR_MAX_PHASES) {
        hr_note(HR_NOTE_EXPLAINS, "phases", "Only the first 64 phases of a rank were measured.");
        return NULL;
    }
    snprintf(phases[phase_count].name, sizeof phases->name, "%s", name);
    return &phases[phase_count++];
}

struct crossing {
    const char *name;
    bool begins;
};

static void cross(void *crossing) {
    const char *name = ((struct crossing *)crossing)->name;
    bool begins = ((struct crossing *)crossing)->begins;
    if (!name || !hr_may_measure())
        return;
    HR_TELL_PROBES(settle);
    hr_lock(&hr_slots_lock);
    struct phase *phase = find(name, begins);
    if (!begins && (phase ? phase->depth == 0 : phase_count < HR_MAX_PHASES)) {
        hr_note(HR_NOTE_EXPLAINS, "phases",
                "The program ended a phase that it had not begun; that call was ignored.");
    } else if (phase && (begins ? phase->depth++ == 0 : --phase->depth == 0)) {
        HR_STORE(hr_open_phases, hr_open_phases ^ UINT64_C(1) << (phase - phases));
        phase->entries += begins && hr_clock_runs();
        hr_slots_visit_totals(hr_now(), begins ? note_begin : note_end, (int)(phase - phases));
    }
    hr_unlock(&hr_slots_lock);
}

void hr_cross_phase_edge(const char *name, bool begins) {
    int64_t begun = hr_begin_brief_work();
    hr_call_uninterrupted(cross, &(struct crossing){name, begins});
    hr_end_brief_work(begun);
}

static void collect_thread(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                           struct hr_thread *thread) {
    struct hr_totals present = hr_record_totals(&slot->record, snapshot->now);
    for (int phase = 0; phase < phase_count; phase++) {
        struct hr_phase *row = phases[phase].entries ? HR_ADD(snapshot->profile, phases) : NULL;
        if (!row)
            continue;
        struct hr_totals totals = *totals_of(slot, phase);
        hr_totals_add(&totals, &present, phases[phase].depth > 0);
        *row = (struct hr_phase){.rank = thread->rank,
                                 .thread = thread->thread,
                                 .name = phases[phase].name,
                                 .entries = phases[phase].entries,
                                 .bit = phase,
                                 .transfer_s = HR_LOAD(slot->record.mpi) ? NAN : 0};
        hr_states_to_seconds(totals.ticks, snapshot->seconds_per_tick, row->state_s);
        for (int state = 0; state < HR_STATE_COUNT; state++)
            row->wall_s += row->state_s[state];
    }
}

struct hr_probe hr_phases_probe = {
    .thread_bytes = HR_MAX_PHASES * sizeof(struct hr_totals),
    .copies_template = true,
    .reset = reset,
    .collect_thread = collect_thread,
};
