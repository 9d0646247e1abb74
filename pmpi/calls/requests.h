/* MPI moves all open requests on in any call. So those that a thread has posted add up to a batch
 * of work, which the calls that wait or test share in proportion to their time. The batch is booked
 * when its last request completes, or when the thread posts again after some have. */
#ifndef HR_PMPI_REQUESTS_H
#define HR_PMPI_REQUESTS_H

#include "pmpi/calls/call.h"

/* Books the calls that are deferred, with the completed requests' share of the work. */
void hr_settle_requests(struct hr_mpi_thread *mpi);

HR_INLINE void hr_add_work(struct hr_work *sum, struct hr_work more) {
    sum->messages += more.messages;
    sum->bytes += more.bytes;
}

HR_INLINE struct hr_outstanding *hr_add_request(struct hr_mpi_thread *mpi) {
    if (HR_UNLIKELY(mpi->outstanding.completed))
        hr_settle_requests(mpi);
    mpi->outstanding.requests++;
    return &mpi->outstanding;
}

HR_INLINE struct hr_outstanding *hr_post_request(struct hr_call *call) {
    hr_post(call);
    return hr_add_request(call->mpi);
}

/* `peer` is NULL for any source. */
HR_INLINE void hr_widen_route(struct hr_outstanding *outstanding, struct hr_peer *peer) {
    bool is_only_peer = peer && (!outstanding->partner || outstanding->partner == peer);
    outstanding->route =
        hr_max(outstanding->route, is_only_peer ? HR_ROUTE_PEER : HR_ROUTE_PARTNERS);
    outstanding->partner = peer;
}

HR_INLINE void hr_expect_send(struct hr_outstanding *outstanding, struct hr_peer *peer,
                              int64_t bytes) {
    hr_add_work(&outstanding->sending, (struct hr_work){1, bytes});
    hr_widen_route(outstanding, peer);
}

HR_INLINE void hr_expect_receive(struct hr_outstanding *outstanding, struct hr_peer *source) {
    bool is_only_source = !outstanding->receiving.messages || outstanding->source == source;
    outstanding->source = is_only_source ? source : NULL;
    outstanding->receiving.messages++;
    hr_widen_route(outstanding, source);
}

HR_INLINE void hr_expect_collective(struct hr_outstanding *outstanding, struct hr_work work) {
    hr_add_work(&outstanding->receiving, work);
    outstanding->source = NULL;
    outstanding->route = HR_ROUTE_ANY;
}

/* Sends and receives go on at the same time. Each call that blocks pays one latency at least. */
HR_INLINE struct hr_work hr_batch_work(const struct hr_outstanding *outstanding) {
    struct hr_work out = outstanding->sending, in = outstanding->receiving;
    return (struct hr_work){hr_max(hr_max(out.messages, in.messages), outstanding->waits),
                            hr_max(out.bytes, in.bytes + outstanding->received_bytes)};
}

/* Without receives from a single source, no one rank is known to have caused the wait. */
HR_INLINE enum hr_route hr_batch_route(const struct hr_outstanding *outstanding) {
    return outstanding->source ? outstanding->route : hr_max(outstanding->route, HR_ROUTE_PARTNERS);
}

HR_INLINE void hr_test(struct hr_call *call, int64_t completed) {
    struct hr_site *site = call->site;
    if (!site)
        return;
    struct hr_outstanding *outstanding = &call->mpi->outstanding;
    outstanding->completed += completed;
    bool is_last = outstanding->completed >= outstanding->requests;
    if (is_last && !outstanding->deferred_sites) {
        struct hr_work work = hr_batch_work(outstanding);
        if (work.messages)
            hr_book_call(call, hr_batch_route(outstanding), outstanding->source, work);
        *outstanding = (struct hr_outstanding){0};
        return;
    }
    site->deferred_ticks += call->duration;
    if (!site->deferred_calls++) {
        site->next_deferred = outstanding->deferred_sites;
        outstanding->deferred_sites = site;
    }
    if (is_last)
        hr_settle_requests(call->mpi);
}

/* Counts a request that is done with, in a call that takes no share of the batch. */
HR_INLINE void hr_retire(struct hr_mpi_thread *mpi, int64_t completed) {
    struct hr_outstanding *outstanding = &mpi->outstanding;
    outstanding->completed += completed;
    if (outstanding->completed < outstanding->requests)
        return;
    if (outstanding->deferred_sites)
        hr_settle_requests(mpi);
    else
        *outstanding = (struct hr_outstanding){0};
}

HR_INLINE void hr_complete(struct hr_call *call, int64_t completed) {
    if (!call->site)
        return;
    if (hr_is_brief(call)) {
        hr_book_brief(call, 0);
        hr_retire(call->mpi, completed);
    } else {
        call->mpi->outstanding.waits++;
        hr_test(call, completed);
    }
}

HR_INLINE void hr_free_request(struct hr_call *call, int64_t active) {
    hr_post(call);
    if (call->site)
        hr_retire(call->mpi, active);
}

#endif
