/* One MPI call from its start to its end: the hot path. */
#ifndef HR_PMPI_CALL_H
#define HR_PMPI_CALL_H

#include "pmpi/calls/call_paths.h"
#include "pmpi/calls/communicators.h"
#include "pmpi/calls/overlap.h"
#include "pmpi/calls/poll_loops.h"
#include "pmpi/calls/polls.h"

/* The functions behind our entry points. */
extern __attribute__((visibility("hidden"))) void *hr_real_functions[HR_ENTRY_COUNT];
#define HR_REAL(prefix, name) ((__typeof__(&PMPI_##name))hr_real_functions[HR_ENTRY(prefix, name)])

enum hr_mode { HR_BLOCKING, HR_POSTED, HR_PERSISTENT };

struct hr_call {
    struct hr_record *self;
    struct hr_mpi_thread *mpi; /* NULL for a thread that is not measured. */
    struct hr_site *site;      /* NULL likewise, and in a pause. */
    struct hr_comm *comm;      /* For a function whose meaning needs its communicator. */
    uint64_t types_freed;      /* hr_types_freed when it began. */
    const void *frame_address; /* The wrapper's. */
    int64_t end, duration;     /* Until it returns, a usual call has its start in `end`. */
    enum hr_state resumed;
    int watched;     /* Requests that hr_watch has copied, */
    bool has_roles;  /* and whether with their roles. */
    bool is_in_loop; /* A poll, with no change of state since the last one failed. */
};

/* hr_switch, for calls made from unusual states. */
void hr_switch_slowly(struct hr_record *self, enum hr_state next, int64_t now);

/* False for a call that MPI makes itself, or that a callback makes from inside MPI. Such a one
 * ends with hr_nested_call_end. */
HR_INLINE bool hr_call_begin(struct hr_call *call, int function, bool is_poll,
                             const void *frame_address) {
    struct hr_record *self = hr_this_thread();
    enum hr_state resumed = self->state;
    if (HR_UNLIKELY(resumed == HR_MPI)) {
        self->nested_calls++;
        return false;
    }
    hr_mark_frame(self, frame_address);
    *call = (struct hr_call){.self = self,
                             .mpi = HR_UNLIKELY(!self->mpi) ? hr_mpi_tables_of(self) : self->mpi,
                             .types_freed = HR_LOAD(hr_types_freed),
                             .frame_address = frame_address,
                             .resumed = resumed};
    if (hr_clock_runs() && call->mpi) {
        call->site = hr_site_of(call->mpi, function, frame_address);
        call->is_in_loop = is_poll && call->mpi->poll_loop.version == self->version;
    }
    if (is_poll && call->site)
        hr_note_next_poll(self);
    /* Or the cache misses of a little work between polls would count as the polls' time. */
    if (call->is_in_loop)
        hr_finish_instructions();
    int64_t now = hr_now();
    bool has_gap = is_poll && call->site;
    if (HR_UNLIKELY(call->mpi && call->mpi->poll_loop.is_in_stretch))
        has_gap &= !hr_end_stretch(self, call->site, now);
    if (HR_UNLIKELY(call->resumed != HR_USEFUL))
        hr_switch_slowly(self, HR_MPI, now);
    else
        hr_switch_from(self, HR_USEFUL, HR_MPI,
                       has_gap ? hr_start_of_poll(self, call->site, now) : now);
    return true;
}

/* Nearly every call is from useful time, at a known site, while the cycle counter is read. Its
 * wrapper then needs none of the tests above, and calls nothing before MPI. This changes nothing
 * yet, so the wrapper may still turn to hr_call_begin. */
HR_INLINE bool hr_call_is_usual(struct hr_call *call, int function, const void *frame_address) {
    struct hr_record *self = hr_self;
    int64_t cycle_offset = HR_LOAD(hr_clock.cycle_offset);
    if (HR_UNLIKELY(!self || self->state != HR_USEFUL || !self->mpi || cycle_offset < 0 ||
                    self->mpi->poll_loop.is_in_stretch))
        return false;
    struct hr_site *site = hr_known_site(self->mpi, function, frame_address);
    if (!site)
        return false;
    *call = (struct hr_call){.self = self,
                             .mpi = self->mpi,
                             .site = site,
                             .types_freed = HR_LOAD(hr_types_freed),
                             .frame_address = frame_address,
                             .end = hr_read_cycles() - cycle_offset,
                             .resumed = HR_USEFUL};
    return true;
}

HR_INLINE void hr_usual_call_begin(struct hr_call *call) {
    hr_mark_frame(call->self, call->frame_address);
    HR_STORE(call->mpi->last_site, call->site);
    hr_switch_from(call->self, HR_USEFUL, HR_MPI, call->end);
}

/* Begins a poll that need not be timed, or returns false. See poll_loops.h. */
HR_INLINE bool hr_untimed_poll_begin(struct hr_call *call, int function,
                                     const void *frame_address) {
    struct hr_record *self = hr_self;
    if (HR_UNLIKELY(!self || self->state != HR_USEFUL || !hr_stretch_goes_on(self)))
        return false;
    struct hr_site *site = hr_site_in_stretch(self, function, frame_address);
    if (HR_UNLIKELY(!site))
        return false;
    *call = (struct hr_call){.self = self,
                             .mpi = self->mpi,
                             .site = site,
                             .frame_address = frame_address,
                             .resumed = HR_USEFUL};
    hr_mark_frame(self, frame_address);
    hr_add(&self->polls.untimed_left, -1);
    hr_keep_order();
    HR_STORE(self->state, HR_MPI);
    return true;
}

/* False if the poll needs a time after all. */
HR_INLINE bool hr_untimed_poll_end(struct hr_call *call, bool found_nothing) {
    struct hr_record *self = call->self;
    if (HR_UNLIKELY(!found_nothing))
        return false;
    /* In this order, no sample that finds the thread in the poll goes unnoticed. */
    HR_STORE(self->state, HR_USEFUL);
    hr_keep_order();
    if (HR_UNLIKELY(hr_polls_were_interrupted(self)))
        return false;
    hr_add(&call->site->calls, 1);
    hr_add(&self->polls.failed, 1);
    return true;
}

/* Makes that poll a call like any other. The wrapper's own `call` then stays in registers. */
HR_INLINE void hr_time_afterwards(struct hr_call *call, struct hr_site *site,
                                  const void *frame_address, int watched, bool has_roles) {
    *call = (struct hr_call){.self = hr_self,
                             .mpi = hr_self->mpi,
                             .site = site,
                             .frame_address = frame_address,
                             .watched = watched,
                             .has_roles = has_roles,
                             .resumed = HR_USEFUL};
    hr_end_stretch_in_poll(call->self);
}

HR_INLINE void hr_nested_call_end(void) { hr_self->nested_calls--; }

HR_INLINE void hr_call_returned(struct hr_call *call) {
    call->end = hr_now();
    call->duration = hr_max(0, call->end - call->self->since);
}

/* About a microsecond. Such a call has hardly waited, so it is not worth finding out for whom. */
HR_INLINE bool hr_is_brief(const struct hr_call *call) {
    enum { BRIEF_TICKS = 2048 };
    return call->duration < BRIEF_TICKS;
}

HR_INLINE void hr_call_end(struct hr_call *call) {
    struct hr_record *self = call->self;
    if (call->site) {
        hr_add(&call->site->calls, 1);
        hr_add(&call->site->ticks, call->duration);
        if (HR_UNLIKELY(call->duration > call->site->longest))
            HR_STORE(call->site->longest, call->duration);
        if (HR_UNLIKELY(!hr_is_brief(call) && HR_LOAD(hr_mpi_callers) > 1))
            hr_book_overlap(call->site, call->end, call->duration);
        if (HR_UNLIKELY(call->site->ticks >= call->site->next_path_at))
            hr_sample_call_path(call->site, call->frame_address);
    }
    if (HR_UNLIKELY(call->resumed != HR_USEFUL))
        hr_switch_slowly(self, call->resumed, call->end);
    else
        hr_switch_from(self, HR_MPI, HR_USEFUL, call->end);
}

HR_INLINE void hr_poll_end(struct hr_call *call) {
    hr_call_end(call);
    if (call->site)
        hr_note_end_of_poll(call->self);
}

/* hr_call_begin and hr_call_end, for functions that are too rare or too slow for inlining to
 * matter. */
bool hr_call_begin_outlined(struct hr_call *call, int function, bool is_poll,
                            const void *frame_address);
void hr_call_end_outlined(struct hr_call *call);

/* For arguments that the call has used: one that MPI ignores may hold a null type. */
HR_INLINE int64_t hr_bytes(const struct hr_call *call, int64_t count, MPI_Datatype type) {
    if (HR_UNLIKELY(count <= 0))
        return 0;
    if (HR_UNLIKELY(!call->mpi))
        return count * hr_look_up_type(type, call->types_freed, NULL);
    struct hr_cached_type *cached =
        &call->mpi->cached_types[hr_spread((uintptr_t)type, HR_CACHED_TYPE_BITS)];
    if (HR_UNLIKELY(cached->type != type || cached->types_freed != call->types_freed))
        return count * hr_look_up_type(type, call->types_freed, cached);
    return count * cached->size;
}

HR_INLINE void hr_count_message(struct hr_site *site, int64_t sent, int64_t read) {
    hr_add(&site->bytes_sent, sent);
    hr_add(&site->bytes_read, read);
    hr_add(&site->sizes[hr_size_class(hr_max(sent, read))], 1);
}

/* Says what the call's time went into. That of a call which is not booked counts as waiting. */
HR_INLINE void hr_book_call(struct hr_call *call, enum hr_route route, const struct hr_peer *peer,
                            struct hr_work work) {
    if (call->site)
        hr_book_time(call->mpi, call->site, route, peer, 1, call->duration, work);
}

/* For calls that need no histogram: one cell holds all sizes and durations, and the site remembers
 * it. A site must always give the same route. */
HR_INLINE void hr_book_quickly(struct hr_call *call, enum hr_route route, int64_t bytes) {
    if (!call->site)
        return;
    struct hr_time_cell *cell = call->site->quick_cell;
    uint64_t phases = HR_LOAD(hr_open_phases);
    if (HR_UNLIKELY(!cell || cell->phases != phases)) {
        uint64_t key = hr_time_key(hr_site_key(call->mpi, call->site), route, 0, 0, HR_MIXED_TIMES);
        cell = call->site->quick_cell = hr_find_time_cell(&call->mpi->times, key, phases);
    }
    hr_add(&cell->calls, 1);
    hr_add(&cell->ticks, call->duration);
    if (bytes)
        hr_add(&cell->work.bytes, bytes);
}

/* A call that only hands work over does not wait: a free network would save all of it. */
HR_INLINE void hr_post(struct hr_call *call) { hr_book_quickly(call, HR_ROUTE_POSTED, 0); }

HR_INLINE void hr_book_brief(struct hr_call *call, int64_t bytes) {
    hr_book_quickly(call, HR_ROUTE_PARTNERS, bytes);
}

/* Making a communicator or a window takes some rounds of messages. */
HR_INLINE void hr_manage(struct hr_call *call) {
    enum { ROUNDS = 100 };
    hr_book_call(call, HR_ROUTE_ANY, NULL, (struct hr_work){ROUNDS, 0});
}

/* A call that asks whether something has happened, and returns at once. See struct hr_polls. */
HR_INLINE void hr_poll(struct hr_call *call, bool found) {
    struct hr_polls *polls = &call->self->polls;
    int64_t before = call->self->ticks[HR_MPI];
    if (!call->site)
        return;
    if (hr_last_call_was_failed_poll(call->self))
        hr_add(&polls->waits, found);
    if (call->resumed == HR_USEFUL)
        hr_learn_from_poll(call->self, call->site, call->is_in_loop, found, call->duration);
    if (!found) {
        HR_STORE(polls->site_ticks, &call->site->slept_ticks);
        HR_STORE(polls->failed_at, before + call->duration);
        hr_add(&polls->failed, 1);
    }
}

#endif
