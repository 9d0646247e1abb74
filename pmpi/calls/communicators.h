/* What we know of each communicator. It is asked of MPI when the communicator is made, and kept in
 * a table of our own. Looking a handle up there is safe before a call, when it may be invalid. A
 * thread's cache then holds a reference, so the facts outlast a communicator that another thread or
 * a callback frees during the call. */
#ifndef HR_PMPI_COMMUNICATORS_H
#define HR_PMPI_COMMUNICATORS_H

#include "pmpi/calls/sites.h"

/* A cache line of its own, since threads count on different communicators at once. */
struct hr_comm {
    /* Synchronising collectives so far. MPI allows one at a time, so it needs no lock. */
    _Alignas(HR_CACHE_LINE) int64_t collectives;
    uint64_t id;      /* As in identity.h. */
    bool is_compared; /* It has a name and several members, who count its collectives alike. */
    bool is_inter, is_freed;
    bool is_unregistered; /* We did not see it made. */
    int rank, size;
    int peers;                 /* The size of the remote group, if there is one. */
    int destinations, sources; /* How many it has in its topology. */
    int *neighbours; /* Their ranks in that order, of which any may be MPI_PROC_NULL. Owned. */
    int references;
    int64_t children; /* Constructors that were called on it. */
    MPI_Comm handle;
    MPI_Group peer_group;
    uint64_t mpi_start; /* Which start of MPI that group belongs to. */
    struct hr_comm *next;
};

/* Stands in where nothing is known. Its sizes are 0. */
extern __attribute__((visibility("hidden"))) struct hr_comm hr_unknown_comm;

/* Counts freed communicators from 1: after one, a handle may mean another. */
extern __attribute__((visibility("hidden"))) uint64_t hr_comms_freed;

/* `world` is the group in which peers are numbered. Call it again if MPI ends and starts anew. */
void hr_communicators_start(MPI_Group world);

/* After a successful constructor. `made` may be MPI_COMM_NULL. All members of `parent` call the
 * first two, and the result of the second cannot be used until its request completes. */
void hr_note_child(MPI_Comm parent, MPI_Comm made);
void hr_note_unfinished_copy(MPI_Comm parent, MPI_Comm made);
void hr_note_comm_of_group(MPI_Comm made, int tag, const char *text_tag);

/* Before a call that frees it. */
void hr_forget_comm(const MPI_Comm *comm);

/* Counts a synchronising collective that has failed, or that no site has measured. */
void hr_count_unmeasured(MPI_Comm comm, int result);

/* Before a call: the facts, which last until the thread's next such lookup, or NULL. */
struct hr_comm *hr_look_up_comm(struct hr_mpi_thread *mpi, MPI_Comm comm);

/* For when that lookup gave NULL and the MPI call then succeeded. Never returns NULL. */
struct hr_comm *hr_register_comm(struct hr_mpi_thread *mpi, MPI_Comm comm);

HR_INLINE struct hr_cached_comm *hr_comm_cache(struct hr_mpi_thread *mpi, MPI_Comm comm) {
    return &mpi->cached_comms[hr_spread((uintptr_t)comm, HR_CACHED_COMM_BITS)];
}

/* NULL if the thread's cache does not have it. */
HR_INLINE struct hr_comm *hr_cached_comm(struct hr_mpi_thread *mpi, MPI_Comm comm) {
    const struct hr_cached_comm *cached = hr_comm_cache(mpi, comm);
    if (HR_UNLIKELY(mpi->comms_freed != HR_LOAD(hr_comms_freed) || cached->comm != comm))
        return NULL;
    return cached->facts;
}

HR_INLINE struct hr_comm *hr_comm_of(struct hr_mpi_thread *mpi, MPI_Comm comm) {
    struct hr_comm *facts = mpi ? hr_cached_comm(mpi, comm) : NULL;
    return HR_UNLIKELY(!facts) ? hr_look_up_comm(mpi, comm) : facts;
}

/* -1 for a rank of another world. */
int hr_world_rank(const struct hr_comm *facts, int rank);

struct hr_peer *hr_look_up_peer(struct hr_mpi_thread *mpi, const struct hr_comm *facts, int rank);

HR_INLINE struct hr_cached_peer *hr_peer_cache(struct hr_mpi_thread *mpi,
                                               const struct hr_comm *facts, int rank) {
    return &mpi->cached_peers[hr_spread((uintptr_t)facts + (uintptr_t)rank, HR_CACHED_PEER_BITS)];
}

HR_INLINE struct hr_peer *hr_peer_of(struct hr_mpi_thread *mpi, const struct hr_comm *facts,
                                     int rank) {
    const struct hr_cached_peer *cached = hr_peer_cache(mpi, facts, rank);
    if (HR_UNLIKELY(cached->facts != facts || cached->rank != rank))
        return hr_look_up_peer(mpi, facts, rank);
    return cached->peer;
}

/* For any thread: adds the rows of /communicators. */
void hr_communicators_collect(struct hr_profile *profile, int rank);

#endif
