/* A probe is one kind of measurement: its bytes for each thread, and hooks. Slots, the window, our
 * own thread and the snapshot loop over the probes and name none. */
#ifndef HR_PROBE_H
#define HR_PROBE_H

#include "runtime/format/profile.h"
#include "runtime/threads/slots.h"

#include <semaphore.h>

/* A snapshot while the probes fill it. */
struct hr_snapshot {
    struct hr_profile *profile;
    struct hr_rank *rank;
    struct hr_slot *const *slots; /* In the order of /threads. */
    int64_t now;
    double seconds_per_tick;
};

/* Waking our thread costs more than most of what it then does. A glance that can wait says so. */
#define HR_WITH_NEXT_TICK INT64_MAX

/* Any hook may be NULL. Those marked "Locked" run under hr_slots_lock, so they must not call the
 * loader; the others run under no lock of ours. */
struct hr_probe {
    /* Zeroed in a new slot, and kept from each of its threads to the next. */
    size_t thread_bytes;
    /* A new slot gets a copy of the template's bytes instead. See hr_slots_visit_totals. */
    bool copies_template;

    /* Measuring begins. */
    void (*start)(void);
    /* No more ticks will come: the window has closed, or our thread could not start. */
    void (*stop)(void);

    /* Locked. Called in each new thread. For threads that already run when measuring begins, the
     * thread that begins it makes the call. */
    void (*begin_thread)(struct hr_slot *slot);
    /* Locked. In a thread that ends, after `account`. */
    void (*end_thread)(struct hr_slot *slot);
    /* Locked. Reads a running thread's counters, such as the kernel's. Adds their increase since
     * the last call only if `counts` is true. */
    void (*account)(struct hr_slot *slot, bool counts);
    /* Locked. The same for counters of the whole process, after those of all its threads. */
    void (*account_process)(bool counts);
    /* Locked. The window starts afresh, after `account`. */
    void (*reset)(int64_t now);

    /* In our own thread. Returns the nanoseconds until the next call is due. That may come sooner,
     * or up to 25 ms late. */
    int64_t (*tick)(void);
    /* The same on a schedule of its own, for what is too frequent to wake all the others. */
    int64_t (*glance)(void);
    /* In our own thread, after each tick. Whether to save now, ahead of the next regular save. */
    bool (*wants_save)(void);
    /* Gives addresses to their modules: before a snapshot, and around dlclose. */
    void (*flush)(void);
    /* Records the calling thread's deferred events, such as a batch of MPI calls. Takes no lock. */
    void (*settle)(void);

    /* Locked. Adds one thread's rows and completes its own, while that thread may be running. */
    void (*collect_thread)(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                           struct hr_thread *thread);
    /* Locked. After all threads. */
    void (*collect_rank)(const struct hr_snapshot *snapshot);

    /* The last three are called by the thread itself, perhaps in a signal handler. */

    /* An exception or a jump takes it out of the state that its record still shows. */
    void (*abandon)(struct hr_record *self, int64_t now);
    /* It makes a longjmp, which may leave frames of the probe's: see escapes.h. */
    void (*jump)(struct hr_record *self, uintptr_t target);
    /* Its `signal_stack_kind` has changed. */
    void (*change_signal_stack)(struct hr_slot *slot, enum hr_signal_stack_kind before);

    /* Set by hr_add_probe. */
    size_t offset;
    struct hr_probe *next;
    bool is_added;
};

/* Hooks are called in the order of adding, and adding again does nothing. A probe with bytes for
 * each thread must come before the first slot, from process/probes.c. Those of MPI and OpenMP come
 * when they are first used, and keep their tables behind the record's own pointers. */
HR_EXPORT void hr_add_probe(struct hr_probe *probe);

/* Our own thread waits on this between ticks. */
extern sem_t hr_tick_requests;

/* Brings the next tick forward. Safe in a signal handler. */
static inline void hr_ask_for_tick(void) { sem_post(&hr_tick_requests); }

/* The bytes of all probes in one slot. */
size_t hr_probe_bytes(void);

struct hr_probe *hr_first_probe(void);

#define HR_EACH_PROBE(probe)                                                                       \
    for (const struct hr_probe *probe = hr_first_probe(); probe; probe = HR_ACQUIRE(probe->next))

/* Calls a hook of every probe that has it. */
#define HR_TELL_PROBES(hook, ...)                                                                  \
    do {                                                                                           \
        HR_EACH_PROBE(each)                                                                        \
            if (each->hook)                                                                        \
                each->hook(__VA_ARGS__);                                                           \
    } while (0)

static inline void *hr_probe_data(const struct hr_probe *probe, const struct hr_slot *slot) {
    return slot->probe_data + probe->offset;
}

#endif
