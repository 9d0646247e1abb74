/* One MPI call from its start to its end: the hot path. */
#ifndef HR_PMPI_CALL_H
#define HR_PMPI_CALL_H

#include "pmpi/plugin/sites.h"

/* The functions behind our entry points. */
extern void *hr_real_functions[HR_ENTRY_COUNT];
#define HR_REAL(prefix, name) ((__typeof__(&PMPI_##name))hr_real_functions[HR_ENTRY(prefix, name)])

enum hr_mode { HR_BLOCKING, HR_POSTED, HR_PERSISTENT };

struct hr_call {
    struct hr_record *self;
    struct hr_mpi_thread *mpi; /* NULL in a pause, and for a thread that is not measured. */
    struct hr_site *site;      /* NULL likewise. */
    enum hr_state resumed;
    int64_t end, duration;
    int64_t bound;              /* Time beyond this is waiting for another rank. */
    struct hr_peer *waited_for; /* That rank, if it is known. */
};

/* hr_switch, for calls made from unusual states. */
void hr_switch_slowly(struct hr_record *self, enum hr_state next, int64_t now);

/* False for a call that MPI makes itself, or that a callback makes from inside MPI. */
HR_INLINE bool hr_call_begin(struct hr_call *call, int function, const void *frame_address) {
    struct hr_record *self = hr_this_thread();
    if (HR_UNLIKELY(self->state == HR_MPI))
        return false;
    *call = (struct hr_call){.self = self, .resumed = self->state};
    if (hr_clock_runs() && (call->mpi = HR_UNLIKELY(!self->mpi) ? hr_mpi_part(self) : self->mpi))
        call->site = hr_site_of(call->mpi, function, frame_address);
    int64_t now = hr_now();
    if (HR_UNLIKELY(call->resumed != HR_USEFUL))
        hr_switch_slowly(self, HR_MPI, now);
    else
        hr_switch_from(self, HR_USEFUL, HR_MPI, now);
    return true;
}

HR_INLINE void hr_call_returned(struct hr_call *call) {
    call->end = hr_now();
    call->duration = hr_max(0, call->end - call->self->since);
}

HR_INLINE void hr_call_end(struct hr_call *call) {
    struct hr_record *self = call->self;
    if (call->site) {
        int64_t transfer = hr_min(call->duration, call->bound);
        HR_BUMP(call->site->calls, 1);
        HR_BUMP(call->site->ticks, call->duration);
        HR_BUMP(call->site->transfer, transfer);
        HR_BUMP(self->transfer, transfer);
        if (call->waited_for)
            HR_BUMP(call->waited_for->waited, call->duration - transfer);
    }
    if (HR_UNLIKELY(call->resumed != HR_USEFUL))
        hr_switch_slowly(self, call->resumed, call->end);
    else
        hr_switch_from(self, HR_MPI, HR_USEFUL, call->end);
}

/* The same two, for functions that are too rare or too slow for inlining to matter. */
bool hr_call_begin_outlined(struct hr_call *call, int function, const void *frame_address);
void hr_call_end_outlined(struct hr_call *call);

/* For arguments that the call has used: one that MPI ignores may hold a null type. */
HR_INLINE int64_t hr_bytes(int64_t count, MPI_Datatype type) {
    MPI_Count size = 0;
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    return count * size;
}

HR_INLINE void hr_count_message(struct hr_site *site, int64_t sent, int64_t read) {
    uint64_t bytes = (uint64_t)hr_max(sent, read);
    int64_t bin = bytes ? hr_min((65 - __builtin_clzll(bytes)) / 2, HR_SIZE_BINS - 1) : 0;
    HR_BUMP(site->bytes_sent, sent);
    HR_BUMP(site->bytes_read, read);
    HR_BUMP(site->sizes[bin], 1);
}

/* Making a communicator or a window takes some rounds of messages. */
HR_INLINE void hr_manage(struct hr_call *call) {
    enum { ROUNDS = 100 };
    call->bound = ROUNDS * hr_network.links[hr_network.has_many_nodes].latency;
}

/* A file is not the network, so none of this time is transfer. */
HR_INLINE void hr_file_access(struct hr_call *call, int64_t written, int64_t read, bool has_data) {
    if (call->site && has_data)
        hr_count_message(call->site, written, read);
}

#endif
