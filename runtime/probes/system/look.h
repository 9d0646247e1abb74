/* Asks the kernel where another thread of this process is blocked. That thread notices nothing. */
#ifndef HR_LOOK_H
#define HR_LOOK_H

#include "runtime/base/arch/kernel_entries.h"
#include "runtime/threads/path.h"

enum hr_sight {
    HR_SEEN_BLOCKED,
    HR_SEEN_RUNNING, /* Or ready to. */
    HR_NOT_SEEN,     /* For now, as when descriptors have run out. */
    HR_NOT_ALLOWED,  /* A note for the profile says why. */
};

/* The caller holds hr_slots_lock, which keeps the thread's stack in place. For a blocked thread it
 * sets `path`, and `call`, whose number is -1 in a page fault. */
enum hr_sight hr_look_at(const struct hr_slot *slot, struct hr_kernel_call *call,
                         struct hr_path *path);

#endif
