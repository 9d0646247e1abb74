#include "pmpi/calls/messages.h"

int64_t hr_bytes_in_status(const MPI_Status *status) {
    int few = 0;
    PMPI_Get_count(status, MPI_BYTE, &few);
    if (few >= 0)
        return few;
    /* The slower function counts beyond an int. */
    MPI_Count many = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &many);
    return hr_max(many, 0);
}

static void start(struct hr_call *call, struct hr_operation operation) {
    struct hr_outstanding *outstanding = hr_add_request(call->mpi);
    struct hr_peer *peer = hr_peer_row(call->mpi, operation.peer);
    switch (operation.kind) {
    case HR_SENDS:
        hr_expect_send(outstanding, hr_count_send(call, peer, operation.bytes), operation.bytes);
        break;
    case HR_RECEIVES:
        HR_BUMP(call->mpi->receives, 1);
        hr_expect_receive(outstanding, operation.peer < 0 ? NULL : peer, operation.bytes);
        break;
    case HR_JOINS_COLLECTIVE:
        if (operation.bytes >= 0)
            hr_count_message(call->site, operation.bytes, 0);
        hr_expect_collective(outstanding, operation.work);
        break;
    case HR_NOTHING:
        break;
    }
}

void hr_start(struct hr_call *call, int count, const MPI_Request *requests) {
    for (int i = 0; i < count; i++) {
        struct hr_operation operation = hr_recall_request(requests[i]);
        if (operation.is_on_world)
            hr_begin_collective(MPI_COMM_WORLD);
        if (call->site)
            start(call, operation);
    }
    hr_post(call);
}
