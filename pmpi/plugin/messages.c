#include "pmpi/plugin/messages.h"

void hr_weigh_receive(struct hr_call *call, MPI_Comm comm, const MPI_Status *status) {
    /* The buffer may be far larger than the message. */
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    if (comm != MPI_COMM_NULL && status->MPI_SOURCE >= 0)
        call->waited_for = hr_peer_of(call->mpi, comm, status->MPI_SOURCE);
    bool far = call->waited_for ? call->waited_for->far : hr_network.has_many_nodes;
    call->bound = hr_max(call->bound, hr_transfer_bound(far, hr_max(bytes, 0)));
}

static void start(struct hr_call *call, struct hr_operation operation) {
    struct hr_peer *peer = hr_peer_row(call->mpi, operation.peer);
    switch (operation.kind) {
    case HR_SENDS:
        hr_post_request(call, hr_count_send(call, peer, operation.bytes), 0, NULL);
        break;
    case HR_RECEIVES:
        hr_post_request(call, 0, hr_transfer_bound(peer->far, operation.bytes),
                        operation.peer < 0 ? NULL : peer);
        break;
    case HR_JOINS_COLLECTIVE:
        if (operation.bytes >= 0)
            hr_count_message(call->site, operation.bytes, 0);
        hr_post_request(call, 0, operation.bound, NULL);
        break;
    case HR_NOTHING:
        hr_post_request(call, 0, 0, NULL);
        break;
    }
}

void hr_start(struct hr_call *call, int count, const MPI_Request *requests) {
    for (int i = 0; call->site && i < count; i++)
        start(call, hr_recall_request(requests[i]));
}
