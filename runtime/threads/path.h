/* A thread's call path, in bounded memory however deep its stack is. Safe in a signal handler. */
#ifndef HR_PATH_H
#define HR_PATH_H

#include "runtime/code/walk.h"
#include "runtime/threads/slots.h"

enum { HR_MAX_FRAMES = 512 };

/* Innermost first. Where there is no frame to show, an enum hr_context_kind says why. */
struct hr_frames {
    size_t depth;
    uintptr_t addresses[HR_MAX_FRAMES];
};

HR_INLINE bool hr_is_marker(uintptr_t address) {
    return address >= HR_CONTEXT_CUT && address < HR_CONTEXT_KIND_COUNT;
}

/* Starts as zeros, and is used again for each path. */
struct hr_path {
    struct hr_frames frames;
    /* A walk through thousands of frames stands in for the outer part of the next few. */
    const struct hr_slot *deep_slot;
    size_t deep_uses_left;
    struct hr_frames deep_frames;
};

/* Finishes a walk that has started in the thread of `slot`, which must not end meanwhile. For an
 * OpenMP worker, the path goes on through the frames that started its region. */
void hr_take_path(struct hr_path *path, const struct hr_slot *slot, struct hr_walk *walk);

/* For a path that ends in a library, the nearest call in user code; else 0. */
uintptr_t hr_user_caller(const struct hr_path *path);

#endif
