/* The meanings of point-to-point, completion and one-sided calls. meanings.txt calls these. */
#ifndef HR_PMPI_MESSAGES_H
#define HR_PMPI_MESSAGES_H

#include "pmpi/plugin/communicators.h"
#include "pmpi/plugin/persistent.h"

/* A call that only hands work over does not wait: a free network would save all of it. */
HR_INLINE void hr_post(struct hr_call *call) { call->bound = INT64_MAX; }

HR_INLINE void hr_post_request(struct hr_call *call, int64_t sending, int64_t receiving,
                               struct hr_peer *source) {
    struct hr_outstanding *outstanding = &call->mpi->outstanding;
    hr_post(call);
    outstanding->requests++;
    outstanding->sending += sending;
    outstanding->receiving += receiving;
    outstanding->largest = hr_max(outstanding->largest, hr_max(sending, receiving));
    if (receiving) {
        outstanding->several_sources |=
            !source || (outstanding->source && outstanding->source != source);
        outstanding->source = source;
    }
}

/* Returns the bound on its transfer. */
HR_INLINE int64_t hr_count_send(struct hr_call *call, struct hr_peer *peer, int64_t bytes) {
    hr_count_message(call->site, bytes, 0);
    HR_BUMP(peer->messages, 1);
    HR_BUMP(peer->bytes, bytes);
    return hr_transfer_bound(peer->far, bytes);
}

HR_INLINE void hr_exchange_with_nobody(struct hr_call *call, enum hr_mode mode,
                                       const MPI_Request *request) {
    if (mode == HR_PERSISTENT)
        hr_remember_request(call, *request, (struct hr_operation){HR_NOTHING, -1, 0, 0});
    else if (mode == HR_POSTED && call->site)
        hr_post_request(call, 0, 0, NULL);
    else
        call->bound = hr_max(call->bound, hr_network.links[0].latency);
}

HR_INLINE void hr_send(struct hr_call *call, enum hr_mode mode, int64_t count, MPI_Datatype type,
                       int destination, MPI_Comm comm, const MPI_Request *request) {
    if (destination == MPI_PROC_NULL) {
        hr_exchange_with_nobody(call, mode, request);
    } else if (mode == HR_PERSISTENT) {
        hr_remember_request(call, *request,
                            (struct hr_operation){HR_SENDS, hr_world_rank(comm, destination),
                                                  hr_bytes(count, type), 0});
    } else if (call->site) {
        struct hr_peer *peer = hr_peer_of(call->mpi, comm, destination);
        int64_t bound = hr_count_send(call, peer, hr_bytes(count, type));
        if (mode == HR_POSTED) {
            hr_post_request(call, bound, 0, NULL);
        } else {
            call->bound = bound;
            call->waited_for = peer;
        }
    }
}

/* The rest of a blocking receive, when it took long enough to have waited. */
void hr_weigh_receive(struct hr_call *call, MPI_Comm comm, const MPI_Status *status);

HR_INLINE void hr_receive(struct hr_call *call, enum hr_mode mode, int64_t count, MPI_Datatype type,
                          int source, MPI_Comm comm, const MPI_Request *request,
                          const MPI_Status *status) {
    if (source == MPI_PROC_NULL) {
        hr_exchange_with_nobody(call, mode, request);
    } else if (mode == HR_PERSISTENT) {
        int peer = source == MPI_ANY_SOURCE ? -1 : hr_world_rank(comm, source);
        hr_remember_request(call, *request,
                            (struct hr_operation){HR_RECEIVES, peer, hr_bytes(count, type), 0});
    } else if (mode == HR_POSTED && call->site) {
        struct hr_peer *peer =
            source == MPI_ANY_SOURCE ? NULL : hr_peer_of(call->mpi, comm, source);
        bool far = peer ? peer->far : hr_network.has_many_nodes;
        hr_post_request(call, 0, hr_transfer_bound(far, hr_bytes(count, type)), peer);
    } else if (call->site) {
        call->bound = hr_max(call->bound, hr_network.links[0].latency);
        if (call->duration > call->bound)
            hr_weigh_receive(call, comm, status);
    }
}

/* Polling is waiting, however short each call is. */
HR_INLINE void hr_probe(struct hr_call *call, enum hr_mode mode) {
    call->bound = mode == HR_BLOCKING ? hr_network.links[hr_network.has_many_nodes].latency : 0;
}

/* Sends and receives go on at the same time, so the longer of the two bounds the transfer. */
HR_INLINE void hr_test(struct hr_call *call, int64_t completed) {
    if (!call->site)
        return;
    struct hr_outstanding *outstanding = &call->mpi->outstanding;
    call->bound = hr_max(outstanding->sending, outstanding->receiving);
    call->waited_for = outstanding->several_sources ? NULL : outstanding->source;
    outstanding->sending = hr_max(0, outstanding->sending - call->duration);
    outstanding->receiving = hr_max(0, outstanding->receiving - call->duration);
    if (completed <= 0)
        return;
    outstanding->requests -= completed;
    /* What completed requests left unused must not pile up behind one that stays open. */
    int64_t most_left = outstanding->requests * outstanding->largest;
    outstanding->sending = hr_min(outstanding->sending, most_left);
    outstanding->receiving = hr_min(outstanding->receiving, most_left);
    if (outstanding->requests <= 0)
        *outstanding = (struct hr_outstanding){0};
}

HR_INLINE void hr_free_request(struct hr_call *call) {
    hr_test(call, 1);
    hr_post(call);
}

/* The send and the receive of one call share its request. */
HR_INLINE void hr_pair(struct hr_call *call, enum hr_mode mode) {
    if (mode == HR_POSTED && call->site)
        call->mpi->outstanding.requests--;
}

HR_INLINE void hr_complete(struct hr_call *call, int64_t completed) {
    hr_test(call, completed);
    call->bound = hr_max(call->bound, hr_network.links[hr_network.has_many_nodes].latency);
    /* The end of a one-sided epoch has no requests to count down. */
    if (completed == 0 && call->site && call->mpi->outstanding.requests <= 0)
        call->mpi->outstanding = (struct hr_outstanding){0};
}

HR_INLINE void hr_access(struct hr_call *call, enum hr_mode mode, int target, int64_t sent,
                         int64_t read) {
    hr_post(call);
    if (!call->site || target == MPI_PROC_NULL)
        return;
    hr_count_message(call->site, sent, read);
    call->mpi->outstanding.requests += mode == HR_POSTED;
    call->mpi->outstanding.sending += hr_transfer_bound(hr_network.has_many_nodes, sent + read);
}

void hr_start(struct hr_call *call, int count, const MPI_Request *requests);

#endif
