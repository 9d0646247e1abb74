#include "pmpi/plugin/communicators.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

uint64_t hr_comms_freed;

static int key = MPI_KEYVAL_INVALID;
static MPI_Group world_group;
static uint64_t world_collectives;
static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;

static struct hr_comm unknown;

static int forget(MPI_Comm comm, int attribute_key, void *attribute, void *unused) {
    (void)comm, (void)attribute_key, (void)unused;
    struct hr_comm *facts = attribute;
    __atomic_add_fetch(&hr_comms_freed, 1, __ATOMIC_RELAXED);
    if (facts->size) {
        PMPI_Group_free(&facts->peer_group);
        free(facts);
    }
    return MPI_SUCCESS;
}

void hr_communicators_start(MPI_Group world) {
    world_group = world;
    __atomic_add_fetch(&hr_comms_freed, 1, __ATOMIC_RELAXED);
    hr_network_start();
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, NULL);
}

static struct hr_comm *describe(MPI_Comm comm) {
    struct hr_comm *facts = calloc(1, sizeof *facts);
    if (!facts) {
        hr_note("mpi", "Some bytes and peers of MPI calls are missing, because memory ran out.");
        return &unknown;
    }
    int is_inter = false;
    PMPI_Comm_test_inter(comm, &is_inter);
    PMPI_Comm_rank(comm, &facts->rank);
    PMPI_Comm_size(comm, &facts->size);
    (is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &facts->peer_group);
    PMPI_Group_size(facts->peer_group, &facts->peers);
    facts->is_inter = is_inter;
    facts->neighbours = -1;
    return facts;
}

static struct hr_comm *facts_of(MPI_Comm comm) {
    struct hr_comm *facts = NULL;
    int found = false;
    PMPI_Comm_get_attr(comm, key, &facts, &found);
    if (found)
        return facts;
    pthread_mutex_lock(&creation_lock);
    PMPI_Comm_get_attr(comm, key, &facts, &found);
    if (!found)
        PMPI_Comm_set_attr(comm, key, facts = describe(comm));
    pthread_mutex_unlock(&creation_lock);
    return facts;
}

static void drop_stale_caches(struct hr_mpi_thread *mpi) {
    uint64_t freed = HR_LOAD(hr_comms_freed);
    if (mpi->comms_freed == freed)
        return;
    memset(mpi->cached_comms, 0, sizeof mpi->cached_comms);
    memset(mpi->cached_peers, 0, sizeof mpi->cached_peers);
    mpi->comms_freed = freed;
}

struct hr_comm *hr_look_up_comm(struct hr_mpi_thread *mpi, MPI_Comm comm) {
    struct hr_comm *facts = facts_of(comm);
    if (mpi) {
        drop_stale_caches(mpi);
        *hr_comm_cache(mpi, comm) = (struct hr_cached_comm){comm, facts};
    }
    return facts;
}

int hr_world_rank(MPI_Comm comm, int rank) {
    if (comm == MPI_COMM_WORLD)
        return rank;
    const struct hr_comm *facts = facts_of(comm);
    int world_rank = MPI_UNDEFINED;
    if (rank >= 0 && rank < facts->peers)
        PMPI_Group_translate_ranks(facts->peer_group, 1, &rank, world_group, &world_rank);
    return world_rank == MPI_UNDEFINED ? -1 : world_rank;
}

struct hr_peer *hr_look_up_peer(struct hr_mpi_thread *mpi, MPI_Comm comm, int rank) {
    struct hr_peer *peer = hr_peer_row(mpi, hr_world_rank(comm, rank));
    drop_stale_caches(mpi);
    *hr_peer_cache(mpi, comm, rank) = (struct hr_cached_peer){comm, rank, peer};
    return peer;
}

uint64_t hr_world_collectives(void) { return HR_LOAD(world_collectives); }

void hr_begin_collective(MPI_Comm comm) {
    if (comm == MPI_COMM_WORLD)
        HR_BUMP(world_collectives, 1);
}

int hr_count_neighbours(MPI_Comm comm, struct hr_comm *facts) {
    if (facts->neighbours >= 0)
        return facts->neighbours;
    int topology = MPI_UNDEFINED, count = 0, incoming, weighted;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART)
        PMPI_Cartdim_get(comm, &count);
    else if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(comm, facts->rank, &count);
    else if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors_count(comm, &incoming, &count, &weighted);
    return facts->neighbours = topology == MPI_CART ? 2 * count : count;
}
