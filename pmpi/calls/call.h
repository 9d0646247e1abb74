/* One MPI call from its start to its end: the hot path. */
#ifndef HR_PMPI_CALL_H
#define HR_PMPI_CALL_H

#include "pmpi/calls/call_paths.h"
#include "pmpi/calls/communicators.h"
#include "pmpi/calls/overlap.h"
#include "pmpi/calls/polls.h"

/* The functions behind our entry points. */
extern void *hr_real_functions[HR_ENTRY_COUNT];
#define HR_REAL(prefix, name) ((__typeof__(&PMPI_##name))hr_real_functions[HR_ENTRY(prefix, name)])

enum hr_mode { HR_BLOCKING, HR_POSTED, HR_PERSISTENT };

struct hr_call {
    struct hr_record *self;
    struct hr_mpi_thread *mpi; /* NULL for a thread that is not measured. */
    struct hr_site *site;      /* NULL likewise, and in a pause. */
    struct hr_comm *comm;      /* For a function whose meaning needs its communicator. */
    uint64_t types_freed;      /* hr_types_freed when it began. */
    const void *frame_address; /* The wrapper's. */
    enum hr_state resumed;
    int64_t end, duration;
    int watched;    /* Requests that hr_watch has copied, */
    bool has_roles; /* and whether with their roles. */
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
    if (hr_clock_runs() && call->mpi)
        call->site = hr_site_of(call->mpi, function, frame_address);
    int64_t now = hr_now();
    if (HR_UNLIKELY(call->resumed != HR_USEFUL))
        hr_switch_slowly(self, HR_MPI, now);
    else
        hr_switch_from(self, HR_USEFUL, HR_MPI,
                       is_poll && call->site ? hr_start_of_poll(self, call->site, now) : now);
    return true;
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
        HR_BUMP(call->site->calls, 1);
        HR_BUMP(call->site->ticks, call->duration);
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

/* The same two, for functions that are too rare or too slow for inlining to matter. */
bool hr_call_begin_outlined(struct hr_call *call, int function, bool is_poll,
                            const void *frame_address);
void hr_call_end_outlined(struct hr_call *call);

/* For arguments that the call has used: one that MPI ignores may hold a null type. */
HR_INLINE int64_t hr_bytes(const struct hr_call *call, int64_t count, MPI_Datatype type) {
    if (count <= 0)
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
    HR_BUMP(site->bytes_sent, sent);
    HR_BUMP(site->bytes_read, read);
    HR_BUMP(site->sizes[hr_size_class(hr_max(sent, read))], 1);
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
    HR_BUMP(cell->calls, 1);
    HR_BUMP(cell->ticks, call->duration);
    if (bytes)
        HR_BUMP(cell->work.bytes, bytes);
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
    if (hr_last_call_was_failed_poll(call->self)) {
        if (HR_UNLIKELY(HR_LOAD(polls->asked) == before))
            HR_STORE(polls->answered, before);
        HR_BUMP(polls->waits, found);
    }
    if (!found) {
        HR_STORE(polls->site_ticks, &call->site->slept_ticks);
        HR_STORE(polls->failed_at, before + call->duration);
        HR_BUMP(polls->failed, 1);
    }
}

#endif
