#include "runtime/life/window.h"

#include "runtime/core/own_stack.h"
#include "runtime/core/slots.h"
#include "runtime/life/life.h"
#include "runtime/life/snapshot.h"

#include <string.h>

static int64_t start;
static bool closed;

int64_t hr_window_start(void) { return HR_LOAD(start); }

static void mark_start(struct hr_history *history, const struct hr_totals *totals, int unused) {
    (void)unused;
    history->at_window_start = *totals;
}

void hr_window_restart(void) {
    hr_parts_settle();
    hr_lock(&hr_slots_lock);
    HR_STORE(start, hr_now());
    hr_slots_visit_totals(start, mark_start, 0);
    hr_slots_account(false);
    HR_EACH_SLOT(slot) {
        memset(slot->usage.total, 0, sizeof slot->usage.total);
        hr_counters_clear(&slot->counters);
        hr_parts_clear(&slot->record);
    }
    hr_sampler_clear();
    hr_timeline_restart(start);
    hr_phases_restart(start);
    hr_unlock(&hr_slots_lock);
}

static void pause_or_resume(void *wanted) {
    bool paused = *(bool *)wanted;
    hr_lock(&hr_slots_lock);
    bool was_running = hr_clock_runs();
    if (!HR_LOAD(closed) && paused == was_running) {
        /* The clock stands while the threads are read, as that is our time. */
        hr_clock_run(false);
        hr_slots_account(was_running);
        hr_clock_run(!paused);
    }
    hr_unlock(&hr_slots_lock);
}

void hr_window_pause(bool paused) {
    if (hr_is_measuring())
        hr_call_uninterrupted(pause_or_resume, &paused);
}

void hr_window_close(void) {
    hr_window_pause(true);
    HR_STORE(closed, true);
    hr_sampler_stop();
}
