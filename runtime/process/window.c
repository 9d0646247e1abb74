#include "runtime/process/window.h"

#include "runtime/base/own_stack.h"
#include "runtime/threads/probe.h"
#include "runtime/threads/stage.h"

static int64_t start;
static int64_t paused_ticks, pause_start; /* By the raw clock. A pause counts once it has ended. */

int64_t hr_window_start(void) { return HR_LOAD(start); }
int64_t hr_window_paused_ticks(void) { return HR_LOAD(paused_ticks); }

static void mark_start(struct hr_slot *slot, const struct hr_totals *totals, int unused) {
    (void)unused;
    slot->at_window_start = *totals;
}

void hr_window_restart(void) {
    HR_TELL_PROBES(settle);
    hr_lock(&hr_slots_lock);
    HR_STORE(start, hr_now());
    HR_STORE(paused_ticks, 0);
    pause_start = 0; /* A pause that is under way, as over MPI_Init, is not the program's. */
    hr_slots_visit_totals(start, mark_start, 0);
    hr_slots_account(false);
    HR_TELL_PROBES(reset, start);
    hr_unlock(&hr_slots_lock);
}

/* The clock stands while the threads are read, as that is our time. */
static void cross_edge(void *wanted) {
    enum hr_transition transition = *(enum hr_transition *)wanted;
    hr_lock(&hr_slots_lock);
    if (transition == HR_RESUME && hr_stage() == HR_PAUSED)
        hr_slots_account(false);
    if (hr_stage() == HR_PAUSED && pause_start)
        HR_STORE(paused_ticks, paused_ticks + hr_raw_ticks() - pause_start);
    pause_start = transition == HR_PAUSE ? hr_raw_ticks() : 0;
    bool was_running = hr_stage() == HR_RUNNING;
    if (hr_change_stage(transition) && was_running)
        hr_slots_account(true);
    hr_unlock(&hr_slots_lock);
}

void hr_window_pause(bool paused) {
    if (hr_is_measuring())
        hr_call_uninterrupted(cross_edge, &(enum hr_transition){paused ? HR_PAUSE : HR_RESUME});
}

void hr_window_close(void) {
    if (!hr_is_measuring())
        return;
    hr_call_uninterrupted(cross_edge, &(enum hr_transition){HR_CLOSE});
    HR_TELL_PROBES(stop);
}
