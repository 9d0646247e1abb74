#include "pmpi/calls/messages.h"

#include "pmpi/calls/volumes.h"

static void start(struct hr_call *call, struct hr_operation operation) {
    struct hr_outstanding *outstanding = hr_add_request(call->mpi);
    struct hr_peer *peer = hr_peer_row(call->mpi, operation.peer);
    switch (operation.kind) {
    case HR_SENDS:
        hr_expect_send(outstanding, hr_count_send(call, peer, operation.sent), operation.sent);
        break;
    case HR_RECEIVES:
    case HR_RECEIVES_PARTITIONS:
        HR_BUMP(call->mpi->receives, 1);
        hr_expect_receive(outstanding, operation.peer < 0 ? NULL : peer);
        outstanding->receiving.bytes += operation.received;
        HR_BUMP(call->site->bytes_received, operation.received);
        break;
    case HR_JOINS_COLLECTIVE:
        hr_count_volume(call->site, operation.sent, operation.received);
        hr_expect_collective(outstanding, operation.work);
        break;
    case HR_NOTHING:
        break;
    }
}

void hr_watch_starts(struct hr_call *call, int count, const MPI_Request *requests) {
    hr_watch(call, count, requests);
    for (int i = 0; requests && i < count; i++) {
        const struct hr_request_row *row = hr_request_row(requests[i]);
        struct hr_operation operation = {.kind = HR_NOTHING};
        if (row && row->role >= HR_INACTIVE)
            operation = row->operation;
        if (operation.kind == HR_JOINS_COLLECTIVE)
            hr_begin_collective(operation.comm);
        if (call->watched)
            call->mpi->watched.operations[i] = operation;
    }
}

void hr_start(struct hr_call *call, const MPI_Request *requests) {
    for (int i = 0; i < call->watched; i++) {
        const struct hr_watched *watched = &call->mpi->watched;
        struct hr_operation operation = watched->operations[i];
        struct hr_request_row *row = hr_note_request(
            requests[i], operation.kind == HR_RECEIVES ? HR_STARTED_RECEIVE : HR_STARTED);
        if (row)
            row->operation = operation;
        if (call->site)
            start(call, operation);
    }
    hr_post(call);
}
