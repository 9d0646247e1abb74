/* What the generated wrappers use, and the meanings of collectives. */
#ifndef HR_PMPI_WRAPPERS_H
#define HR_PMPI_WRAPPERS_H

#include "pmpi/calls/declarations.h"
#include "pmpi/calls/file_handles.h"
#include "pmpi/calls/identity.h"
#include "pmpi/calls/messages.h"
#include "pmpi/calls/volumes.h"
#include "pmpi/calls/wait_all.h"

/* Programs still call what MPI has deprecated. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* After a call that must not become a jump: the wrapper's frame names the site, and catches
 * exceptions. */
#define HR_KEEP_FRAME() __asm__ volatile("")

/* Sets the entries that have a generated wrapper. */
void hr_list_wrappers(void **wrappers);

/* As in a tree: each round costs a latency, and the data passes through at most twice. */
HR_INLINE struct hr_work hr_collective_work(const struct hr_comm *facts, int64_t bytes) {
    int rounds = 32 - __builtin_clz((unsigned)facts->size | 1);
    return (struct hr_work){rounds + 1, 2 * bytes};
}

HR_INLINE void hr_collective(struct hr_call *call, enum hr_mode mode, const MPI_Request *request,
                             struct hr_volume volume) {
    struct hr_work work = hr_collective_work(call->comm, volume.moved);
    if (mode == HR_PERSISTENT) {
        hr_remember_request(call, *request,
                            (struct hr_operation){.kind = HR_JOINS_COLLECTIVE,
                                                  .peer = -1,
                                                  .sent = volume.sent,
                                                  .received = volume.received,
                                                  .work = work});
    } else if (call->site) {
        hr_count_volume(call->site, volume.sent, volume.received);
        if (mode == HR_POSTED)
            hr_expect_collective(hr_post_request(call), work);
        else
            hr_book_call(call, HR_ROUTE_ANY, NULL, work);
    }
}

/* Numbers the call on its communicator, and keeps it if it is in the sample. */
HR_INLINE void hr_arrive(struct hr_call *call, int size_class) {
    struct hr_comm *facts = call->comm;
    struct hr_stratum *stratum = &call->site->strata[size_class];
    int64_t sequence = HR_LOAD(facts->collectives);
    HR_STORE(facts->collectives, sequence + 1);
    if (HR_UNLIKELY(hr_is_sampled(stratum, facts->id, sequence)) && facts->is_compared)
        hr_keep_arrival(&call->mpi->arrivals,
                        &(struct hr_kept_arrival){stratum, facts->id, sequence, call->duration,
                                                  (int32_t)hr_site_key(call->mpi, call->site),
                                                  facts->size, size_class});
}

/* A collective that no rank leaves before all have come. */
HR_INLINE void hr_synchronise(struct hr_call *call, enum hr_mode mode, MPI_Comm comm,
                              const MPI_Request *request, struct hr_volume volume) {
    if (mode != HR_BLOCKING ||
        HR_UNLIKELY(!call->site || (call->comm->size < 2 && !call->comm->is_inter))) {
        hr_collective(call, mode, request, volume);
        if (mode == HR_BLOCKING && (call->comm->size != 1 || call->comm->is_inter))
            hr_count_unmeasured(comm, MPI_SUCCESS);
        return;
    }
    struct hr_work work = hr_collective_work(call->comm, volume.moved);
    hr_count_volume(call->site, volume.sent, volume.received);
    hr_book_call(call, HR_ROUTE_SYNCHRONISED, NULL, work);
    hr_arrive(call, hr_size_class(work.bytes));
}

#endif
