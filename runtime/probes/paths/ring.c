#include "runtime/probes/paths/ring.h"

#include "runtime/threads/probe.h"

union header {
    struct {
        struct hr_path_event event;
        uint32_t shared, depth; /* The frames between these two follow. */
    };
    uintptr_t words[4];
};

enum { HEADER_WORDS = sizeof(union header) / sizeof(uintptr_t) };
_Static_assert(HEADER_WORDS == HR_LENGTH((union header){0}.words), "the words must cover it");

static void ask_for_drain(struct hr_path_ring *ring) {
    if (!HR_LOAD(ring->has_asked)) {
        HR_STORE(ring->has_asked, true);
        hr_ask_for_tick();
    }
}

bool hr_push_path(struct hr_path_ring *ring, const struct hr_path *path,
                  const struct hr_path_event *event) {
    struct hr_frames *last = &ring->last_written;
    uint32_t depth = (uint32_t)path->frames.depth, shared = 0;
    const uintptr_t *outermost = &path->frames.addresses[depth - 1];
    while (shared < depth && shared < last->depth &&
           *(outermost - shared) == last->addresses[shared])
        shared++;
    uint32_t at = ring->written, used = at - HR_ACQUIRE(ring->read);
    uint32_t needed = HEADER_WORDS + depth - shared;
    if (used + needed > HR_RING_WORDS) {
        ask_for_drain(ring);
        return false;
    }
    /* In case a longjmp from a signal handler never lets us finish. */
    last->depth = 0;
    hr_keep_order();
    union header header = {{*event, shared, depth}};
    for (size_t i = 0; i < HEADER_WORDS; i++)
        ring->words[at++ % HR_RING_WORDS] = header.words[i];
    for (uint32_t i = shared; i < depth; i++)
        ring->words[at++ % HR_RING_WORDS] = last->addresses[i] = *(outermost - i);
    HR_PUBLISH(ring->written, at);
    hr_keep_order();
    last->depth = depth;
    if (used + needed > HR_RING_WORDS * 2 / 3)
        ask_for_drain(ring);
    return true;
}

const struct hr_frames *hr_pop_path(struct hr_path_ring *ring, struct hr_path_event *event) {
    uint32_t at = ring->read;
    if (at == HR_ACQUIRE(ring->written)) {
        if (HR_LOAD(ring->has_asked))
            HR_STORE(ring->has_asked, false);
        return NULL;
    }
    union header header;
    for (size_t i = 0; i < HEADER_WORDS; i++)
        header.words[i] = ring->words[at++ % HR_RING_WORDS];
    for (uint32_t i = header.shared; i < header.depth; i++)
        ring->last_read.addresses[i] = ring->words[at++ % HR_RING_WORDS];
    ring->last_read.depth = header.depth;
    *event = header.event;
    HR_PUBLISH(ring->read, at);
    return &ring->last_read;
}
