/* The meanings of point-to-point, completion and one-sided calls. meanings.txt calls these. */
#ifndef HR_PMPI_MESSAGES_H
#define HR_PMPI_MESSAGES_H

#include "pmpi/calls/completion.h"

HR_INLINE struct hr_peer *hr_count_send(struct hr_call *call, struct hr_peer *peer, int64_t bytes) {
    hr_count_message(call->site, bytes, 0);
    hr_add(&peer->messages, 1);
    hr_add(&peer->bytes, bytes);
    return peer;
}

/* NULL for any source. */
HR_INLINE struct hr_peer *hr_source(struct hr_call *call, int source) {
    return source < 0 ? NULL : hr_peer_of(call->mpi, call->comm, source);
}

HR_INLINE void hr_exchange_with_nobody(struct hr_call *call, enum hr_mode mode,
                                       const MPI_Request *request) {
    if (mode == HR_PERSISTENT)
        hr_remember_request(call, *request, (struct hr_operation){.kind = HR_NOTHING});
    else if (mode == HR_POSTED && call->site)
        hr_post_request(call);
    else if (hr_is_brief(call))
        hr_book_brief(call, 0);
    else
        hr_book_call(call, HR_ROUTE_POSTED, NULL, (struct hr_work){0});
}

HR_INLINE void hr_send(struct hr_call *call, enum hr_mode mode, int64_t count, MPI_Datatype type,
                       int destination, const MPI_Request *request) {
    if (destination == MPI_PROC_NULL) {
        hr_exchange_with_nobody(call, mode, request);
    } else if (mode == HR_PERSISTENT) {
        hr_remember_request(call, *request,
                            (struct hr_operation){.kind = HR_SENDS,
                                                  .peer = hr_world_rank(call->comm, destination),
                                                  .sent = hr_bytes(call, count, type)});
    } else if (call->site) {
        int64_t bytes = hr_bytes(call, count, type);
        struct hr_peer *peer =
            hr_count_send(call, hr_peer_of(call->mpi, call->comm, destination), bytes);
        if (mode == HR_POSTED)
            hr_expect_send(hr_post_request(call), peer, bytes);
        else if (hr_is_brief(call))
            hr_book_brief(call, bytes);
        else
            hr_book_call(call, HR_ROUTE_PEER, peer, (struct hr_work){1, bytes});
    }
}

HR_INLINE int64_t hr_count_received(struct hr_call *call, const MPI_Status *status) {
    int64_t bytes = hr_bytes_in_status(status);
    hr_add(&call->site->bytes_received, bytes);
    return bytes;
}

/* A matched receive has no communicator in which to look up its source. */
HR_INLINE void hr_receive(struct hr_call *call, enum hr_mode mode, int source,
                          const MPI_Request *request, const MPI_Status *status) {
    if (source == MPI_PROC_NULL) {
        hr_exchange_with_nobody(call, mode, request);
    } else if (mode == HR_PERSISTENT) {
        int peer = source == MPI_ANY_SOURCE ? -1 : hr_world_rank(call->comm, source);
        hr_remember_request(call, *request,
                            (struct hr_operation){.kind = HR_RECEIVES, .peer = peer});
    } else if (call->site && mode == HR_POSTED) {
        hr_add(&call->mpi->receives, 1);
        hr_expect_receive(hr_post_request(call), hr_source(call, source));
    } else if (call->site) {
        hr_add(&call->mpi->receives, 1);
        int64_t bytes = hr_count_received(call, status);
        if (hr_is_brief(call)) {
            hr_book_brief(call, bytes);
            return;
        }
        struct hr_peer *peer = call->comm ? hr_source(call, status->MPI_SOURCE) : NULL;
        hr_book_call(call, peer ? HR_ROUTE_PEER : HR_ROUTE_PARTNERS, peer,
                     (struct hr_work){1, bytes});
    }
}

/* The message must fill such a buffer exactly. */
HR_INLINE void hr_receive_partitions(struct hr_call *call, int64_t count, MPI_Datatype type,
                                     int source, const MPI_Request *request) {
    struct hr_operation operation = {.kind = HR_NOTHING};
    if (source != MPI_PROC_NULL)
        operation = (struct hr_operation){.kind = HR_RECEIVES_PARTITIONS,
                                          .peer = hr_world_rank(call->comm, source),
                                          .received = hr_bytes(call, count, type)};
    hr_remember_request(call, *request, operation);
}

/* The send and the receive go on at the same time, and share one request or one wait. */
HR_INLINE void hr_exchange(struct hr_call *call, enum hr_mode mode, int64_t send_count,
                           MPI_Datatype send_type, int destination, int source,
                           const MPI_Status *status) {
    if (destination == MPI_PROC_NULL) {
        hr_receive(call, mode, source, NULL, status);
    } else if (source == MPI_PROC_NULL) {
        hr_send(call, mode, send_count, send_type, destination, NULL);
    } else if (mode == HR_POSTED && call->site) {
        hr_add(&call->mpi->receives, 1);
        hr_send(call, mode, send_count, send_type, destination, NULL);
        hr_expect_receive(&call->mpi->outstanding, hr_source(call, source));
    } else if (call->site) {
        hr_add(&call->mpi->receives, 1);
        int64_t sent = hr_bytes(call, send_count, send_type);
        struct hr_peer *to =
            hr_count_send(call, hr_peer_of(call->mpi, call->comm, destination), sent);
        int64_t bytes = hr_max(sent, hr_count_received(call, status));
        if (hr_is_brief(call)) {
            hr_book_brief(call, bytes);
            return;
        }
        struct hr_peer *from = hr_source(call, status->MPI_SOURCE);
        hr_book_call(call, from == to ? HR_ROUTE_PEER : HR_ROUTE_PARTNERS, from,
                     (struct hr_work){1, bytes});
    }
}

/* Polling is waiting, however short each call is. Only a poll has `found`. */
HR_INLINE void hr_look_for_message(struct hr_call *call, enum hr_mode mode, const int *found) {
    if (mode == HR_BLOCKING)
        hr_book_call(call, HR_ROUTE_PARTNERS, NULL, (struct hr_work){1, 0});
    else
        hr_poll(call, *found);
}

HR_INLINE void hr_access(struct hr_call *call, enum hr_mode mode, int target, int64_t sent,
                         int64_t read) {
    if (!call->site)
        return;
    struct hr_work *work = &call->mpi->accesses;
    if (mode == HR_POSTED)
        work = &hr_post_request(call)->sending;
    else
        hr_post(call);
    if (target == MPI_PROC_NULL)
        return;
    hr_count_message(call->site, sent, read);
    hr_add_work(work, (struct hr_work){1, sent + read});
    if (mode == HR_POSTED)
        call->mpi->outstanding.route = HR_ROUTE_ANY;
}

/* A call that synchronises a window pays for the accesses since the last such call. */
HR_INLINE void hr_complete_accesses(struct hr_call *call) {
    if (!call->site)
        return;
    struct hr_work work = call->mpi->accesses;
    call->mpi->accesses = (struct hr_work){0};
    hr_book_call(call, HR_ROUTE_ANY, NULL, (struct hr_work){hr_max(work.messages, 1), work.bytes});
}

/* Before and after MPI_Start. Open MPI gives a send a new handle if its last message is still on
 * its way, so what each request does is looked up first. */
void hr_watch_starts(struct hr_call *call, int count, const MPI_Request *requests);
void hr_start(struct hr_call *call, const MPI_Request *requests);

#endif
