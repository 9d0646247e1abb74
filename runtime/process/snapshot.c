#include "runtime/process/snapshot.h"

#include "runtime/base/messages.h"
#include "runtime/base/own_descriptors.h"
#include "runtime/base/small_file.h"
#include "runtime/code/gpu_code.h"
#include "runtime/code/modules.h"
#include "runtime/process/window.h"
#include "runtime/threads/probe.h"

#include <math.h>

static void add_thread(const struct hr_snapshot *snapshot, struct hr_slot *slot) {
    struct hr_profile *profile = snapshot->profile;
    const struct hr_record *record = &slot->record;
    struct hr_thread *row = HR_ADD(profile, threads);
    if (!row)
        return;
    struct hr_place start = hr_known_place((uintptr_t)HR_LOAD(slot->start));
    row->rank = snapshot->rank->rank;
    row->thread = (int)profile->threads.count - 1;
    row->tid = slot->tid;
    row->role = (int)slot->role;
    if (start.category == HR_CATEGORY_OPENMP && slot->role == HR_ROLE_PROGRAM)
        row->role = HR_ROLE_OPENMP;
    if (slot->role == HR_ROLE_PROGRAM && hr_is_gpu_code((uintptr_t)HR_LOAD(slot->start)))
        row->role = HR_ROLE_GPU;
    row->team_member = HR_LOAD(record->team_member);
    row->lives = slot->generations;
    row->start_module = start.module;
    row->start_offset = start.offset;
    row->last_call = -1;
    row->last_state = hr_visible_state(record);
    row->last_state_s =
        snapshot->seconds_per_tick * (double)hr_clamp(snapshot->now - HR_LOAD(record->since), 0,
                                                      snapshot->now - hr_window_start());

    struct hr_totals totals = hr_record_totals(record, snapshot->now);
    hr_totals_add(&totals, &slot->at_window_start, -1);
    hr_states_to_seconds(totals.ticks, snapshot->seconds_per_tick, row->state_s);
    HR_TELL_PROBES(collect_thread, snapshot, slot, row);
}

/* Appends the slots of the program's threads, or of MPI's, and returns the new count. */
static size_t list_slots(struct hr_slot **slots, size_t count, bool of_mpi) {
    HR_EACH_SLOT(slot)
        if (slot->generations > 0 && (slot->role == HR_ROLE_MPI) == of_mpi)
            slots[count++] = slot;
    return count;
}

static int64_t peak_memory_bytes(void) {
    /* Not getrusage, whose figure may be that of the launcher before the exec. */
    char status[4096];
    hr_read_file("/proc/thread-self/status", status, sizeof status);
    int64_t kibibytes = hr_number_after(status, "VmHWM");
    return kibibytes < 0 ? -1 : 1024 * kibibytes;
}

/* The last digits of the clock's measured rate wander. If times followed them, every row with a
 * time would count as changed, and be saved again. */
static double steady_seconds_per_tick(void) {
    static double kept;
    double measured = hr_seconds_per_tick();
    if (fabs(measured - kept) > 1e-6 * measured)
        kept = measured;
    return kept;
}

static void take_snapshot(void *to_fill) {
    static struct hr_slot *slots[HR_MAX_SLOTS]; /* Guarded by the lock. */
    struct hr_profile *profile = to_fill;
    struct hr_rank *rank = profile->ranks.rows;
    rank->peak_memory_bytes = peak_memory_bytes();
    hr_lock(&hr_slots_lock);
    if (hr_clock_runs())
        hr_slots_account(true);
    struct hr_snapshot snapshot = {profile, rank, slots, hr_now(), steady_seconds_per_tick()};
    rank->window_s = snapshot.seconds_per_tick * (double)(snapshot.now - hr_window_start());
    rank->paused_s = snapshot.seconds_per_tick * (double)hr_window_paused_ticks();
    rank->late_s = NAN;
    size_t count = list_slots(slots, 0, false);
    count = list_slots(slots, count, true);
    for (size_t i = 0; i < count; i++)
        add_thread(&snapshot, slots[i]);
    if (!profile->out_of_memory)
        HR_TELL_PROBES(collect_rank, &snapshot);
    hr_unlock(&hr_slots_lock);

    hr_notes_collect(profile);
    hr_profile_list_locations(profile);
    hr_modules_collect(profile);
    hr_profile_distinct(profile);
}

void hr_take_snapshot(struct hr_profile *profile) {
    hr_with_own_descriptors(take_snapshot, profile);
}
