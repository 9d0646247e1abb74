/* What we know of each communicator, kept as an attribute of it and cached by each thread. */
#ifndef HR_PMPI_COMMUNICATORS_H
#define HR_PMPI_COMMUNICATORS_H

#include "pmpi/plugin/call.h"

struct hr_comm {
    int rank, size;
    int peers; /* The size of the remote group, if there is one. */
    bool is_inter;
    int neighbours; /* That it sends to; -1 until it is asked for. */
    MPI_Group peer_group;
};

/* Counts freed communicators: after one, a handle may mean another. */
extern uint64_t hr_comms_freed;

/* `world` is the group in which peers are numbered. Call it again if MPI ends and starts anew. */
void hr_communicators_start(MPI_Group world);

/* Never NULL. Without memory for its own, a communicator shares facts in which the sizes are 0. */
struct hr_comm *hr_look_up_comm(struct hr_mpi_thread *mpi, MPI_Comm comm);
struct hr_peer *hr_look_up_peer(struct hr_mpi_thread *mpi, MPI_Comm comm, int rank);

/* The collective operations of any kind that this process has begun on MPI_COMM_WORLD, with those
 * in pauses and in callbacks. Ranks that have made the same calls agree on it. */
uint64_t hr_world_collectives(void);
void hr_begin_collective(MPI_Comm comm);

int hr_count_neighbours(MPI_Comm comm, struct hr_comm *facts);

HR_INLINE struct hr_cached_comm *hr_comm_cache(struct hr_mpi_thread *mpi, MPI_Comm comm) {
    return &mpi->cached_comms[hr_spread((uintptr_t)comm, HR_CACHED_COMM_BITS)];
}

HR_INLINE struct hr_cached_peer *hr_peer_cache(struct hr_mpi_thread *mpi, MPI_Comm comm, int rank) {
    return &mpi->cached_peers[hr_spread((uintptr_t)comm + (uintptr_t)rank, HR_CACHED_PEER_BITS)];
}

HR_INLINE struct hr_comm *hr_comm_of(const struct hr_call *call, MPI_Comm comm) {
    struct hr_mpi_thread *mpi = call->self->mpi;
    if (HR_UNLIKELY(!mpi || mpi->comms_freed != HR_LOAD(hr_comms_freed) ||
                    hr_comm_cache(mpi, comm)->comm != comm))
        return hr_look_up_comm(mpi, comm);
    return hr_comm_cache(mpi, comm)->facts;
}

HR_INLINE struct hr_peer *hr_peer_of(struct hr_mpi_thread *mpi, MPI_Comm comm, int rank) {
    const struct hr_cached_peer *cached = hr_peer_cache(mpi, comm, rank);
    if (HR_UNLIKELY(cached->comm != comm || cached->rank != rank ||
                    mpi->comms_freed != HR_LOAD(hr_comms_freed)))
        return hr_look_up_peer(mpi, comm, rank);
    return cached->peer;
}

/* -1 for a rank of another world. */
int hr_world_rank(MPI_Comm comm, int rank);

#endif
