/* A bound on the time that a transfer takes. What a call takes beyond it is spent waiting. */
#ifndef HR_PMPI_NETWORK_H
#define HR_PMPI_NETWORK_H

#include "runtime/events.h"

#include <mpi.h>

struct hr_network {
    struct {
        int64_t latency;
        double ticks_per_byte;
    } links[2]; /* Within a node, and between nodes. */
    bool has_many_nodes;
    double seconds_per_tick;
};
extern struct hr_network hr_network;

void hr_network_start(void);

HR_INLINE int64_t hr_transfer_bound(bool far, int64_t bytes) {
    return hr_network.links[far].latency +
           (int64_t)(hr_network.links[far].ticks_per_byte * (double)bytes);
}

#endif
