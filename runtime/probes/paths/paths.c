#include "runtime/probes/paths/paths.h"

#include "runtime/base/memory.h"
#include "runtime/base/messages.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/sanitizers.h"
#include "runtime/code/modules.h"
#include "runtime/probes/paths/context_tree.h"
#include "runtime/threads/own_time.h"

#include <errno.h>

/* A ring that fills up sooner asks for a tick. */
enum { DRAIN_INTERVAL_NS = 1000000000 };

/* Apart from the samples' ring, since a sample may interrupt the thread while it writes here. */
struct mpi_paths {
    struct hr_path_ring ring;
    struct hr_path path;
    struct hr_walk walk; /* Too large for a small stack. */
};

struct thread_paths {
    struct mpi_paths *mpi; /* NULL until the thread calls MPI. */
    struct hr_path_ring samples;
};

static struct hr_context_tree *tree;
static struct hr_path_ring own_ring;

static struct thread_paths *paths_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_paths_probe, slot);
}

struct hr_path_ring *hr_sample_paths(const struct hr_slot *slot) {
    return &paths_of(slot)->samples;
}

struct hr_path_ring *hr_own_paths(void) {
    return &own_ring;
}

/* Never 0. */
static uint64_t hash_of(const struct hr_frames *frames) {
    return hr_hash(HR_HASH_START, frames->addresses, frames->depth * sizeof *frames->addresses) | 1;
}

uint64_t hr_book_mpi_path(const struct hr_place *site, const void *frame_address, int64_t ticks) {
    struct hr_slot *slot = hr_own_slot();
    struct thread_paths *paths = paths_of(slot);
    int saved = errno;
    int64_t begun = hr_begin_brief_work();
    if (!paths->mpi)
        HR_PUBLISH(paths->mpi, hr_allocate(sizeof *paths->mpi));
    uint64_t booked = 0;
    if (paths->mpi) {
        hr_sanitizer_look_away(true);
        hr_walk_from_frame(&paths->mpi->walk, hr_caller_frame(frame_address));
        hr_take_path(&paths->mpi->path, slot, &paths->mpi->walk);
        if (hr_push_path(&paths->mpi->ring, &paths->mpi->path,
                         &(struct hr_path_event){.time = ticks, .site = site}))
            booked = hash_of(&paths->mpi->path.frames);
        hr_sanitizer_look_away(false);
    }
    hr_end_brief_work(begun);
    errno = saved;
    return booked;
}

static void each_ring(void (*visit)(struct hr_path_ring *)) {
    visit(&own_ring);
    HR_EACH_SLOT(slot) {
        struct mpi_paths *mpi = HR_ACQUIRE(paths_of(slot)->mpi);
        visit(&paths_of(slot)->samples);
        if (mpi)
            visit(&mpi->ring);
    }
}

static void drain_ring(struct hr_path_ring *ring) {
    struct hr_path_event event;
    for (const struct hr_frames *frames; (frames = hr_pop_path(ring, &event));) {
        if (tree || (tree = hr_context_tree_create()))
            hr_context_tree_add(tree, frames, &event);
        else
            hr_note(HR_NOTE_EXPLAINS, "paths", "Call paths were lost because memory ran out.");
    }
}

static void drain_all_rings(void) { each_ring(drain_ring); }

static void drain(void) { hr_with_fresh_modules(drain_all_rings); }

static int64_t tick(void) {
    drain();
    return DRAIN_INTERVAL_NS;
}

static void discard(struct hr_path_ring *ring) {
    while (hr_pop_path(ring, &(struct hr_path_event){0}))
        continue;
}

static void reset(int64_t now) {
    (void)now;
    hr_lock(&hr_modules_lock);
    each_ring(discard);
    if (tree)
        hr_context_tree_clear(tree);
    hr_unlock(&hr_modules_lock);
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    static int16_t threads[HR_MAX_SLOTS]; /* Snapshots take turns. */
    for (size_t row = 0; row < snapshot->profile->threads.count; row++)
        threads[snapshot->slots[row]->position] = (int16_t)row;
    hr_lock(&hr_modules_lock);
    if (tree)
        hr_context_tree_collect(tree, snapshot, threads);
    hr_unlock(&hr_modules_lock);
}

struct hr_probe hr_paths_probe = {.thread_bytes = sizeof(struct thread_paths),
                                  .reset = reset,
                                  .tick = tick,
                                  .flush = drain,
                                  .collect_rank = collect_rank};
