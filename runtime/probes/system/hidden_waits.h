/* Waits that pass through no wrapper, and so are booked as useful time at first: at a bare futex,
 * and asleep between two polls of MPI. Guarded by hr_slots_lock. */
#ifndef HR_HIDDEN_WAITS_H
#define HR_HIDDEN_WAITS_H

#include "runtime/base/arch/kernel_entries.h"
#include "runtime/threads/path.h"
#include "runtime/threads/probe.h"

/* The state that a call in useful time stands for. HR_MPI holds only if the thread polls again. */
enum hr_state hr_state_of_call(const struct hr_slot *slot, const struct hr_kernel_call *call);

/* A GPU's runtime may wait at a futex or a pthread object, but not for the program's threads. */
bool hr_is_wait_for_gpu(const struct hr_frames *frames);

/* What looks have found of one thread's useful time. It starts as zeros. */
struct hr_found_blocked {
    int64_t ticks[HR_STATE_COUNT]; /* By the state that they now count for. */
    int64_t samples;
};

/* Moves time from the state that it was `seen_in` to `state`. One or both are HR_USEFUL. */
void hr_book_blocked(struct hr_slot *slot, struct hr_found_blocked *found, enum hr_state seen_in,
                     enum hr_state state, int64_t ticks);

/* Scales what was moved so that it agrees with the kernel's totals, which `thread` already has. */
void hr_fit_hidden_waits(const struct hr_snapshot *snapshot, const struct hr_found_blocked *found,
                         struct hr_thread *thread);

#endif
