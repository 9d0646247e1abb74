/* The slots that successive threads reuse, so that memory follows the most threads at once. */
#ifndef HR_SLOTS_H
#define HR_SLOTS_H

#include "runtime/core/lock.h"
#include "runtime/core/places.h"
#include "runtime/core/record.h"
#include "runtime/counters/counters.h"
#include "runtime/life/timeline.h"
#include "runtime/machine/usage.h"
#include "runtime/phases/phases.h"
#include "runtime/sampler/sampler.h"

#include <pthread.h>

enum { HR_MAX_SLOTS = 8192 };

/* What is read from a record's totals at moments of the whole rank. */
struct hr_history {
    struct hr_totals at_window_start;
    struct hr_timeline_point timeline[HR_TIMELINE_POINTS];
    struct hr_totals phases[HR_MAX_PHASES];
};

/* Guarded by hr_slots_lock, but for the record and what the sampler's signal handler writes. */
struct hr_slot {
    struct hr_record record; /* First, so that a listed record is its slot. */
    size_t position;
    enum { HR_FREE, HR_RESERVED, HR_RUNNING } tenancy;
    enum hr_role role;
    int64_t lives;
    void *(*start)(void *);
    void *argument;
    size_t stack_bytes;
    pid_t tid;
    clockid_t cpu_clock;
    uintptr_t stack_low, stack_high;
    char *signal_stack;
    struct hr_places calls;
    struct hr_usage usage;
    struct hr_thread_counters counters;
    struct hr_thread_sampler sampler;
    struct hr_history history;
};

extern struct hr_lock hr_slots_lock;

/* The slot at a position, or NULL past the last. Needs no lock; safe in a signal handler. */
struct hr_slot *hr_slot_at(size_t position);

#define HR_EACH_SLOT(slot)                                                                         \
    for (struct hr_slot *slot = hr_slot_at(0); slot; slot = hr_slot_at(slot->position + 1))

/* Calls `visit` for each slot, and for a stand-in of those not yet made, whose history they take
 * over. The caller holds the lock. */
void hr_slots_visit_totals(int64_t now,
                           void (*visit)(struct hr_history *, const struct hr_totals *, int),
                           int argument);

/* Gives the first thread its slot. In a forked child, forgets the parent's threads first. */
void hr_slots_start(void);

/* From now on, threads get no slot and the calling thread none either: for a forked child. */
void hr_slots_abandon(void);

/* NULL if there is none to be had. */
struct hr_slot *hr_slot_reserve(enum hr_role role);
void hr_slot_unreserve(struct hr_slot *slot);

/* The calling thread takes a reserved slot, and gives it back when it ends. */
void hr_slot_occupy(struct hr_slot *slot);

/* Gives the calling thread its stack for signals, if it has none yet. */
void hr_slot_prepare_for_signals(void);

/* Starts the sampler and the counters, in running threads and in later ones. */
void hr_slots_instrument(void);

/* Brings every thread's usage and counters up to date. What they rose by since the last time is
 * dropped unless it `counts`. The caller holds the lock. */
void hr_slots_account(bool counts);

#endif
