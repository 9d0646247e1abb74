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
    /* Whether its ranks compare their times at collectives. They decide together at the first. */
    enum { HR_UNDECIDED, HR_COMPARES, HR_DOES_NOT_COMPARE } comparing;
    struct hr_arrivals *arrivals;
};

/* False in the mode that makes no collective call. */
extern bool hr_ranks_compare_times;

/* Counts freed communicators: after one, a handle may mean another. */
extern uint64_t hr_comms_freed;

/* `world` is the group in which peers are numbered. */
void hr_communicators_start(MPI_Group world);

/* Never NULL. Without memory for its own, a communicator shares facts in which the sizes are 0. */
struct hr_comm *hr_look_up_comm(struct hr_mpi_thread *mpi, MPI_Comm comm);
struct hr_peer *hr_look_up_peer(struct hr_mpi_thread *mpi, MPI_Comm comm, int rank);

/* Records the ranks' decision. */
void hr_comm_decide(MPI_Comm comm, struct hr_comm *facts, bool compares);

/* The program has merged an intercommunicator, which is how two worlds come to share one group. */
void hr_worlds_may_mix(void);
bool hr_is_within_world(MPI_Comm comm);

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
