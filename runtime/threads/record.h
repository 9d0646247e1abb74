/* A thread's own record of its states: the hot path. Only that thread writes it, without a lock,
 * an allocation or a system call. Times are in ticks of clock.h. */
#ifndef HR_RECORD_H
#define HR_RECORD_H

#include "runtime/base/clock.h"
#include "runtime/format/states.h"

/* Waiting that the team's primary thread assigns afterwards, as only it sees the whole team. */
struct hr_corrections {
    _Alignas(HR_CACHE_LINE) int64_t idle_to_imbalance;
    int64_t imbalance_to_overhead;
};

/* What a team's primary thread tells its workers of the region that runs. */
struct hr_open_region {
    uint64_t instance;          /* 0 between regions. */
    struct hr_frame fork_frame; /* The program's call that started it; all zeros if unknown. */
    struct hr_record *primary;
};

/* A sleep between two polls of MPI is a wait, but only our own thread sees it. A moment between
 * calls goes by the thread's ticks in MPI so far. */
struct hr_polls {
    int64_t failed_at;   /* The end of the last poll that found nothing. */
    int64_t *site_ticks; /* Where sleeps after it are summed; NULL before the first. */
    int64_t asked;       /* By our own thread: does another poll follow this moment? */
    int64_t answered;    /* The last such moment at which one did. */
    int64_t failed, waits;
    bool spins; /* The last timed poll came straight after one that had failed. */

    /* Polls of a steady loop change the state but read no clock: see pmpi/calls/poll_loops.h. */
    int64_t untimed_left;              /* Or HR_INTERRUPTED. */
    int64_t untimed;                   /* How many there have been. */
    int64_t sampled_at, sampled_until; /* The last sample, and when the next is overdue. */
};

/* A sample, or other slow work of ours, has come since the last poll began or ended. */
enum { HR_INTERRUPTED = -1 };

struct hr_record {
    int64_t version; /* A sequence lock: odd during a change. */
    enum hr_state state;
    int nested_calls; /* MPI wrappers that are passing a call on, inside the one that counts. */
    int64_t since;
    uintptr_t entered_at;   /* The frame in which it last left HR_USEFUL, or 0. See escapes.h. */
    int64_t main_mpi_since; /* hr_main_mpi_ticks at the start of a wait. */
    int64_t *region_ticks;  /* The states of the current parallel region, or NULL. */
    struct hr_mpi_thread *mpi;
    struct hr_omp_thread *omp;
    int64_t ticks[HR_STATE_COUNT];

    /* A worker cannot know that a barrier is its region's last, or see it end. So it waits as
     * HR_IDLE, which stands for HR_OMP_IMBALANCE while its instance is the open one. */
    const struct hr_open_region *open_region;
    uint64_t region_instance;
    bool ends_with_region; /* Its runtime ends the thread when that region is over. */

    bool team_member;
    bool listed; /* False for a thread that got no slot: its record is never read. */

    /* Bit 0 is set inside an MPI call. The other bits hold the total, less the call's start while
     * that bit is set, so one load gives a consistent value. Waiting threads read the main
     * thread's, so it has a cache line to itself. */
    _Alignas(HR_CACHE_LINE) int64_t mpi_clock;

    struct hr_corrections corrections;

    _Alignas(HR_CACHE_LINE) struct hr_polls polls;
    /* Waits that our own thread has found and moved between states. They sum to zero. */
    _Alignas(HR_CACHE_LINE) int64_t moved[HR_STATE_COUNT];
};

/* NULL in our own thread, and in one that pthread_create did not start until it is adopted. */
HR_EXPORT extern HR_THREAD_LOCAL struct hr_record *hr_self;

/* The thread that started MPI, or else the first. */
HR_EXPORT extern struct hr_record *hr_main;

HR_INLINE int64_t hr_main_mpi_ticks(int64_t now) {
    int64_t clock = HR_LOAD(HR_LOAD(hr_main)->mpi_clock);
    return (clock >> 1) + (clock & 1 ? now : 0);
}

HR_INLINE bool hr_is_wait(enum hr_state state) { return state > HR_MPI_IDLE; }

HR_INLINE void hr_book(struct hr_record *self, enum hr_state state, int64_t ticks, bool in_region) {
    hr_add(&self->ticks[state], ticks);
    if (in_region)
        hr_add(&self->region_ticks[state], ticks);
}

/* Books the time since the last change to `ended`, and goes on in `next`. */
HR_INLINE void hr_switch_from(struct hr_record *self, enum hr_state ended, enum hr_state next,
                              int64_t now) {
    now = hr_max(now, self->since);
    int64_t spent = now - self->since;
    bool in_region = self->region_ticks && ended != HR_IDLE;
    int64_t version = self->version;
    HR_STORE(self->version, version + 1);
    hr_keep_order();
    if (hr_is_wait(ended) || hr_is_wait(next)) {
        int64_t main_mpi = hr_main_mpi_ticks(now);
        if (hr_is_wait(ended) && main_mpi > self->main_mpi_since) {
            int64_t overlap = hr_min(main_mpi - self->main_mpi_since, spent);
            hr_book(self, HR_MPI_IDLE, overlap, in_region);
            spent -= overlap;
        }
        HR_STORE(self->main_mpi_since, main_mpi);
    }
    hr_book(self, ended, spent, in_region);
    if (next == HR_MPI)
        HR_STORE(self->mpi_clock, 2 * (self->ticks[HR_MPI] - now) + 1);
    else if (ended == HR_MPI)
        HR_STORE(self->mpi_clock, 2 * self->ticks[HR_MPI]);
    HR_STORE(self->since, now);
    HR_STORE(self->state, next);
    hr_keep_order();
    HR_STORE(self->version, version + 2);
}

HR_INLINE void hr_switch(struct hr_record *self, enum hr_state next, int64_t now) {
    hr_switch_from(self, self->state, next, now);
}

/* The same, but shorter if the thread is in the `usual` state. */
HR_INLINE void hr_switch_usually_from(struct hr_record *self, enum hr_state usual,
                                      enum hr_state next, int64_t now) {
    if (HR_UNLIKELY(self->state != usual))
        hr_switch(self, next, now);
    else
        hr_switch_from(self, usual, next, now);
}

/* Comes before each change from HR_USEFUL, in the wrapper or in a function that it calls. */
HR_INLINE void hr_mark_frame(struct hr_record *self, const void *frame_address) {
    self->entered_at = (uintptr_t)frame_address;
    self->nested_calls = 0;
}

/* Completes a change that a signal handler cut into and never returned to. */
void hr_record_repair(struct hr_record *self);

/* Enters `state` if the thread is in the program's code: the outermost runtime wins. Pass the
 * result to hr_leave. */
HR_INLINE struct hr_record *hr_enter(enum hr_state state) {
    struct hr_record *self = hr_self;
    if (!self || self->state != HR_USEFUL)
        return NULL;
    hr_mark_frame(self, __builtin_frame_address(0));
    hr_switch_from(self, HR_USEFUL, state, hr_now());
    return self;
}

HR_INLINE void hr_leave(struct hr_record *entered) {
    if (entered)
        hr_switch(entered, HR_USEFUL, hr_now());
}

/* What follows may be called from any thread. */

struct hr_totals {
    int64_t ticks[HR_STATE_COUNT];
};

/* Whether the thread's last parallel region is still running. Safe in a signal handler. */
bool hr_region_is_open(const struct hr_record *record);

HR_INLINE bool hr_last_call_was_failed_poll(const struct hr_record *record) {
    return HR_LOAD(record->polls.site_ticks) &&
           HR_LOAD(record->polls.failed_at) == HR_LOAD(record->ticks[HR_MPI]);
}

/* Whether useful time is only a gap between two polls of a loop that only polls. */
HR_INLINE bool hr_is_between_spins(const struct hr_record *record, int64_t now) {
    enum { LONGEST_GAP_TICKS = 1 << 17 }; /* Some 50 microseconds. After that, it has gone on. */
    return HR_LOAD(record->polls.spins) && hr_last_call_was_failed_poll(record) &&
           now - HR_LOAD(record->since) < LONGEST_GAP_TICKS;
}

/* The state that a reader should see. Safe in a signal handler. */
enum hr_state hr_visible_state(const struct hr_record *record);

/* The same for a sample, in the thread's own signal handler. It may find the thread between two
 * polls of a loop that only polls. Such a loop learns that it was interrupted. */
enum hr_state hr_sampled_state(struct hr_record *record);

/* The states up to `now`, corrected. They sum to `now`. */
struct hr_totals hr_record_totals(const struct hr_record *record, int64_t now);

/* Adds `sign` times `more`. */
void hr_totals_add(struct hr_totals *sum, const struct hr_totals *more, int sign);

/* Turns ticks that sum to a window into seconds that do, none of them negative. */
void hr_states_to_seconds(const int64_t ticks[HR_STATE_COUNT], double seconds_per_tick,
                          double seconds[HR_STATE_COUNT]);

#endif
