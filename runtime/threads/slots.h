/* The slots that successive threads reuse, so that memory follows the most threads at once. */
#ifndef HR_SLOTS_H
#define HR_SLOTS_H

#include "runtime/base/lock.h"
#include "runtime/threads/record.h"

#include <pthread.h>

enum { HR_MAX_SLOTS = 8192 };

/* Where the kernel would put the frame of a sample. */
enum hr_signal_stack_kind {
    HR_STACK_NONE,
    HR_STACK_CHANGING,
    HR_STACK_UNFIT,
    HR_STACK_OURS,
    HR_STACK_PROGRAMS
};

static inline bool hr_is_fit_for_samples(enum hr_signal_stack_kind stack) {
    return stack == HR_STACK_OURS || stack == HR_STACK_PROGRAMS;
}

/* What Headroom has cost a slot's threads in the window. See own_time.h. */
struct hr_own_time {
    int64_t signals_ns;      /* In the sampler's handler, */
    int64_t free_signals_ns; /* of which for the free clock. */
    int64_t lifecycle_ns;    /* As threads began and ended. */
    int64_t slow_paths_ns;
    int64_t samples, sampled_ns; /* Those that found it in our code. */
    int64_t version_at_start;    /* Of the record. */
};

/* Guarded by hr_slots_lock, but for the record and what the thread's signal handlers write. */
struct hr_slot {
    struct hr_record record; /* First, so that a listed record is its slot. */
    size_t position;
    enum { HR_FREE, HR_RESERVED, HR_OCCUPIED } state;
    enum hr_role role;
    int64_t generations; /* Threads that have had it. */
    void *(*start)(void *);
    void *argument;
    size_t stack_bytes;
    pid_t tid;
    pthread_t handle;
    clockid_t cpu_clock;
    uintptr_t stack_low, stack_high;
    int stack_readers; /* Other threads that it must wait for before it ends. See path.c. */
    stack_t signal_stack;
    enum hr_signal_stack_kind signal_stack_kind;
    const int64_t *own_bytes_read; /* The thread's hr_own_bytes_read. */
    /* Its CPU time once we had set it up, and when it had left the program's code. In a pause,
     * they are 0 and -1. */
    int64_t entry_cpu_ns, exit_cpu_ns;
    struct hr_own_time own_time;
    struct hr_totals at_window_start;
    char *probe_data; /* See probe.h. */
};

extern struct hr_lock hr_slots_lock;

/* The slot at a position, or NULL past the last. Needs no lock; safe in a signal handler. */
HR_EXPORT struct hr_slot *hr_slot_at(size_t position);

/* The calling thread's, or NULL if it has none. Safe in a signal handler. */
static inline struct hr_slot *hr_own_slot(void) {
    return hr_self && hr_self->listed ? (struct hr_slot *)hr_self : NULL;
}

#define HR_EACH_SLOT(slot)                                                                         \
    for (struct hr_slot *slot = hr_slot_at(0); slot; slot = hr_slot_at(slot->position + 1))

/* Calls `visit` for each slot, and for the template. That stands for the slots not yet made, which
 * have been idle all along and start as a copy of it. The caller holds the lock. */
void hr_slots_visit_totals(int64_t now,
                           void (*visit)(struct hr_slot *, const struct hr_totals *, int),
                           int argument);

/* Gives the first thread its slot, once the probes are added. False without the memory or a key.
 * `on_last_thread` is called when the program has no thread left. */
bool hr_slots_start(void (*on_last_thread)(void));

/* In a forked child: forgets the parent's threads, and gives this one the first slot. */
void hr_slots_restart(void);

/* NULL if there is none to be had. */
struct hr_slot *hr_slot_reserve(enum hr_role role);
void hr_slot_unreserve(struct hr_slot *slot);

/* The calling thread takes a reserved slot, and gives it back when it ends. */
void hr_slot_occupy(struct hr_slot *slot);

/* The calling thread, which has a slot, turns out to be one. So are the threads that it starts. */
void hr_become_openmp_helper(void);

/* Gives the calling thread its stack for signals, if it has none yet. */
void hr_slot_prepare_for_signals(void);

/* Changes the stage by HR_START, and tells the probes of the threads that are running. */
void hr_slots_begin_measuring(void);

/* Calls the probes' `account` for every running thread. The caller holds the lock. */
void hr_slots_account(bool counts);

#endif
