/* A ring buffer of call paths, from one writer to whichever thread drains it. A path is stored as
 * its difference from the one before, which is mostly a few inner frames. */
#ifndef HR_PATH_RING_H
#define HR_PATH_RING_H

#include "runtime/code/places.h"
#include "runtime/threads/path.h"

/* What is booked to a path. */
struct hr_path_event {
    int64_t time;                /* Nanoseconds, or with a `site`, ticks of clock.h. */
    const struct hr_place *site; /* For time in an MPI call. Its kind is the function. */
    int16_t file;                /* Row of /files, or -1. */
    int16_t slot;                /* Its position. */
    int16_t system_call;         /* Or -1. */
    uint8_t state, activity : 7, repeated : 1;
};

enum { HR_RING_WORDS = 1024 };

/* All zeros is an empty ring. */
struct hr_path_ring {
    uint32_t written, read;
    bool has_asked; /* For a tick, which has not yet emptied it. */
    uintptr_t words[HR_RING_WORDS];
    struct hr_frames last_written, last_read; /* Outermost first. */
};

/* False if there is no room. Safe in a signal handler, but not in one that interrupts a push. */
bool hr_push_path(struct hr_path_ring *ring, const struct hr_path *path,
                  const struct hr_path_event *event);

/* The next path, outermost first and valid until the next call; or NULL. */
const struct hr_frames *hr_pop_path(struct hr_path_ring *ring, struct hr_path_event *event);

#endif
