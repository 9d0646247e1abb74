#include "runtime/probes/system/hidden_waits.h"

#include "runtime/code/gpu_code.h"
#include "runtime/format/sampled.h"
#include "runtime/probes/system/system_calls.h"

#include <linux/futex.h>
#include <math.h>
#include <sys/syscall.h>

static bool waits_at_futex(const struct hr_kernel_call *call) {
    int command = (int)call->arguments[1] & FUTEX_CMD_MASK;
    return call->number == SYS_futex &&
           (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
            command == FUTEX_WAIT_REQUEUE_PI);
}

/* Without one, a futex is a timer or a wait for another process. */
static bool has_company(const struct hr_slot *waiter) {
    HR_EACH_SLOT(slot)
        if (slot != waiter && slot->state != HR_FREE && slot->role != HR_ROLE_MPI)
            return true;
    return false;
}

/* Waiting for no descriptors is an old way to sleep. */
static bool sleeps(const struct hr_kernel_call *call) {
    switch (call->number) {
    case SYS_select:
    case SYS_pselect6:
        return (int)call->arguments[0] == 0;
    case SYS_poll:
    case SYS_ppoll:
        return call->arguments[1] == 0;
    default:
        return hr_call_facts(call->number).family == HR_CALL_SLEEP;
    }
}

enum hr_state hr_state_of_call(const struct hr_slot *slot, const struct hr_kernel_call *call) {
    if (waits_at_futex(call) && has_company(slot))
        return HR_LOCK;
    return sleeps(call) && hr_last_call_was_failed_poll(&slot->record) ? HR_MPI : HR_USEFUL;
}

bool hr_is_wait_for_gpu(const struct hr_frames *frames) {
    for (size_t at = 0; at < frames->depth; at++)
        if (hr_is_gpu_code(frames->addresses[at]))
            return true;
    return false;
}

static void move(struct hr_record *record, enum hr_state from, enum hr_state to, int64_t ticks) {
    HR_BUMP(record->moved[from], -ticks);
    HR_BUMP(record->moved[to], ticks);
}

/* While the main thread waits in MPI, so do the threads that wait for it. */
static void move_waiting_threads(int64_t ticks) {
    HR_EACH_SLOT(slot) {
        enum hr_state state = hr_visible_state(&slot->record);
        if (hr_is_wait(state) && hr_now() - HR_LOAD(slot->record.since) >= ticks)
            move(&slot->record, state, HR_MPI_IDLE, ticks);
    }
}

void hr_book_blocked(struct hr_slot *slot, struct hr_found_blocked *found, enum hr_state seen_in,
                     enum hr_state state, int64_t ticks) {
    const struct hr_record *main = HR_LOAD(hr_main);
    if (state == HR_LOCK && HR_LOAD(main->state) == HR_MPI)
        state = HR_MPI_IDLE;
    if (state == HR_MPI && &slot->record == main)
        move_waiting_threads(ticks);
    move(&slot->record, seen_in, state, ticks);
    found->ticks[state] += ticks;
    found->samples++;
}

void hr_fit_hidden_waits(const struct hr_snapshot *snapshot, const struct hr_found_blocked *found,
                         struct hr_thread *thread) {
    double found_s[HR_STATE_COUNT], all_s = 0;
    for (int state = 0; state < HR_STATE_COUNT; state++)
        all_s += found_s[state] = snapshot->seconds_per_tick * (double)found->ticks[state];
    double *state_s = thread->state_s, window_s = snapshot->rank->window_s, scale = 1;
    if (all_s > found_s[HR_USEFUL]) {
        double useful_s = state_s[HR_USEFUL] + all_s - found_s[HR_USEFUL];
        double blocked_s = window_s - thread->cpu_s - fmax(thread->runnable_s, 0);
        double least_s = isnan(thread->runnable_s) ? 0 : blocked_s - (window_s - useful_s);
        double fitted_s = fmax(fmin(fmin(fmax(all_s, least_s), blocked_s), useful_s), 0);
        scale = fmin(fitted_s / all_s, hr_most_scale((double)found->samples));
    }
    for (int state = HR_USEFUL + 1; state < HR_STATE_COUNT; state++) {
        double more_s = fmax((scale - 1) * found_s[state], -state_s[state]);
        state_s[state] += more_s;
        state_s[HR_USEFUL] -= more_s;
    }
    state_s[HR_USEFUL] = fmax(state_s[HR_USEFUL], 0);
    thread->seen_blocked_s = found_s[HR_USEFUL];
    thread->futex_s = scale * (found_s[HR_LOCK] + found_s[HR_MPI_IDLE]);
    thread->polling_s = scale * found_s[HR_MPI];
}
