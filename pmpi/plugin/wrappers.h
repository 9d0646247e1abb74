/* What the generated wrappers use, and the meanings of collectives. */
#ifndef HR_PMPI_WRAPPERS_H
#define HR_PMPI_WRAPPERS_H

#include "pmpi/plugin/messages.h"
#include "pmpi/plugin/volumes.h"

/* Sets the entries that have a generated wrapper. */
void hr_list_wrappers(void **wrappers);

/* As in a tree: each round costs a latency, and the data passes through at most twice. */
HR_INLINE int64_t hr_collective_bound(const struct hr_comm *facts, int64_t bytes) {
    int rounds = 32 - __builtin_clz((unsigned)facts->size | 1);
    bool far = hr_network.has_many_nodes;
    return rounds * hr_network.links[far].latency + hr_transfer_bound(far, 2 * bytes);
}

HR_INLINE struct hr_comm *hr_collective(struct hr_call *call, enum hr_mode mode, MPI_Comm comm,
                                        const MPI_Request *request, struct hr_volume volume) {
    struct hr_comm *facts = hr_comm_of(call, comm);
    call->bound = hr_collective_bound(facts, volume.moved);
    if (mode == HR_PERSISTENT) {
        hr_remember_request(
            call, *request,
            (struct hr_operation){HR_JOINS_COLLECTIVE, -1, volume.sent, call->bound});
    } else if (call->site) {
        if (volume.sent >= 0)
            hr_count_message(call->site, volume.sent, 0);
        if (mode == HR_POSTED)
            hr_post_request(call, 0, call->bound, NULL);
    }
    return facts;
}

HR_INLINE void hr_synchronise(struct hr_call *call, enum hr_mode mode, MPI_Comm comm,
                              const MPI_Request *request, struct hr_volume volume) {
    hr_collective(call, mode, comm, request, volume);
}

#endif
