#include "pmpi/calls/communicators.h"

#include "pmpi/calls/identity.h"
#include "pmpi/calls/statuses.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    POOL_SIZE = 1 << 16,
    BUCKET_BITS = 10,
    RESTING = 128, /* Freed entries that wait to be reused, so that a snapshot still sees them. */
    MOST_ROWS = 256
};

struct hr_comm hr_unknown_comm;
uint64_t hr_comms_freed = 1;

static MPI_Group world_group;
static uint64_t mpi_starts;

/* Guards what follows. No MPI call is made under it. */
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct hr_comm *pool; /* Never unmapped, so a snapshot reads it without the lock. */
static size_t pool_used;
static struct hr_comm *buckets[1 << BUCKET_BITS];
static struct {
    struct hr_comm *first, *last;
    size_t count;
} spare;

/* An unregistered communicator is one whose constructor we did not see. This lock keeps it from
 * being freed while we ask MPI about it. It is taken before table_lock. */
static pthread_mutex_t unregistered_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t unregistered_freed_at; /* hr_comms_freed after the last was freed. */

static uint64_t outdate_caches(void) {
    return __atomic_add_fetch(&hr_comms_freed, 1, __ATOMIC_RELAXED);
}

static struct hr_comm **link_to(MPI_Comm comm) {
    struct hr_comm **link = &buckets[hr_spread((uintptr_t)comm, BUCKET_BITS)];
    while (*link && (*link)->handle != comm)
        link = &(*link)->next;
    return link;
}

static struct hr_comm *take_entry(void) {
    struct hr_comm *entry = spare.first;
    if (spare.count > RESTING) {
        spare.first = entry->next;
        spare.count--;
        return entry;
    }
    if (!pool)
        pool = hr_allocate(POOL_SIZE * sizeof *pool);
    if (!pool || pool_used == POOL_SIZE)
        return NULL;
    HR_PUBLISH(pool_used, pool_used + 1);
    return &pool[pool_used - 1];
}

static void release(struct hr_comm *facts) {
    if (!facts || __atomic_sub_fetch(&facts->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    if (facts->mpi_start == mpi_starts)
        PMPI_Group_free(&facts->peer_group);
    free(facts->neighbours);
    pthread_mutex_lock(&table_lock);
    *(spare.count++ ? &spare.last->next : &spare.first) = facts;
    spare.last = facts;
    pthread_mutex_unlock(&table_lock);
}

/* The caller releases the result, which is NULL for a handle that is not in the table. */
static struct hr_comm *hold(MPI_Comm comm) {
    pthread_mutex_lock(&table_lock);
    struct hr_comm *facts = *link_to(comm);
    if (facts)
        __atomic_add_fetch(&facts->references, 1, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&table_lock);
    return facts;
}

/* Returns whether it was in the table. */
static bool unlist(MPI_Comm comm) {
    pthread_mutex_lock(&table_lock);
    struct hr_comm **link = link_to(comm), *facts = *link;
    if (facts) {
        *link = facts->next;
        HR_STORE(facts->is_freed, true);
        outdate_caches();
    }
    pthread_mutex_unlock(&table_lock);
    release(facts);
    return facts;
}

static void note_lack_of_memory(void) {
    hr_note(HR_NOTE_EXPLAINS, "mpi",
            "Some bytes and peers of MPI calls are missing, because memory ran out.");
}

/* Takes over the group and the neighbours. Another thread may have registered the handle first. */
static void list(struct hr_comm *facts, uint64_t id) {
    facts->is_compared = id && facts->size > 1;
    facts->references = 1;
    facts->mpi_start = mpi_starts;
    pthread_mutex_lock(&table_lock);
    struct hr_comm **link = link_to(facts->handle);
    bool is_new = !*link;
    struct hr_comm *entry = is_new ? take_entry() : NULL;
    if (entry) {
        /* Clear the id first and set it last, so that a snapshot skips a half-written entry. */
        HR_STORE(entry->id, 0);
        hr_keep_order();
        *entry = *facts;
        HR_PUBLISH(entry->id, id);
        *link = entry;
    }
    pthread_mutex_unlock(&table_lock);
    if (entry)
        return;
    PMPI_Group_free(&facts->peer_group);
    free(facts->neighbours);
    if (is_new)
        note_lack_of_memory();
}

/* As many ints again follow them, for weights. False if there are none to fill in. */
static bool make_room_for_neighbours(struct hr_comm *facts, int destinations, int sources) {
    size_t count = (size_t)destinations + (size_t)sources;
    facts->neighbours = count > 0 ? calloc(2 * count, sizeof(int)) : NULL;
    if (facts->neighbours) {
        facts->destinations = destinations;
        facts->sources = sources;
    } else if (count > 0) {
        note_lack_of_memory();
    }
    return facts->neighbours;
}

/* In the order of the blocks of a neighbourhood collective. */
static void find_neighbours(struct hr_comm *facts) {
    MPI_Comm comm = facts->handle;
    int topology = MPI_UNDEFINED, count = 0, sources = 0, weighted;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART) {
        PMPI_Cartdim_get(comm, &count);
        sources = count *= 2;
    } else if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(comm, facts->rank, &count);
        sources = count;
    } else if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm, &sources, &count, &weighted);
    }
    if (!make_room_for_neighbours(facts, count, sources))
        return;
    int *to = facts->neighbours, *from = to + count, *weights = from + sources;
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors(comm, sources, from, weights + count, count, to, weights);
        return;
    }
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors(comm, facts->rank, count, to);
    for (int i = 0; topology == MPI_CART && i < count; i += 2)
        PMPI_Cart_shift(comm, i / 2, 1, &to[i], &to[i + 1]);
    memcpy(from, to, (size_t)count * sizeof(int));
}

static struct hr_comm ask_mpi(MPI_Comm comm) {
    struct hr_comm facts = {.handle = comm};
    int is_inter = false;
    PMPI_Comm_test_inter(comm, &is_inter);
    PMPI_Comm_rank(comm, &facts.rank);
    PMPI_Comm_size(comm, &facts.size);
    (is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &facts.peer_group);
    PMPI_Group_size(facts.peer_group, &facts.peers);
    facts.is_inter = is_inter;
    if (!is_inter)
        find_neighbours(&facts);
    return facts;
}

static bool is_predefined(MPI_Comm comm) { return comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF; }

/* After a successful call. The predefined ones need not exist before it, in a program of sessions,
 * and cannot be freed. */
static struct hr_comm *hold_used(MPI_Comm comm) {
    struct hr_comm *facts = hold(comm);
    if (facts || !is_predefined(comm))
        return facts;
    struct hr_comm predefined = ask_mpi(comm);
    list(&predefined, comm == MPI_COMM_WORLD ? HR_WORLD_ID : 0);
    return hold(comm);
}

void hr_communicators_start(MPI_Group world) {
    int size = 1;
    PMPI_Group_size(world, &size);
    world_group = world;
    mpi_starts++;
    for (size_t i = 0; i < HR_LENGTH(buckets); i++)
        while (buckets[i])
            unlist(buckets[i]->handle);
    hr_datatypes_start();
    hr_statuses_start();
    hr_arrivals_start(size);
}

/* A handle is in the table already if another tool has passed the constructor on by its PMPI name.
 */
static void list_made(struct hr_comm *facts, uint64_t id) {
    unlist(facts->handle);
    list(facts, facts->is_inter ? 0 : id);
}

void hr_note_child(MPI_Comm parent, MPI_Comm made) {
    struct hr_comm *from = hold_used(parent);
    uint64_t parent_id = from ? from->id : 0;
    int64_t number = from ? ++from->children : 0;
    release(from);
    if (made == MPI_COMM_NULL)
        return;
    struct hr_comm facts = ask_mpi(made);
    list_made(&facts, hr_id_by_descent(parent_id, number, facts.peer_group, world_group));
}

void hr_note_unfinished_copy(MPI_Comm parent, MPI_Comm made) {
    struct hr_comm *from = hold_used(parent);
    if (!from)
        return;
    struct hr_comm facts = {.handle = made,
                            .is_inter = from->is_inter,
                            .rank = from->rank,
                            .size = from->size,
                            .peers = from->peers};
    if (make_room_for_neighbours(&facts, from->destinations, from->sources))
        memcpy(facts.neighbours, from->neighbours,
               ((size_t)from->destinations + (size_t)from->sources) * sizeof(int));
    /* Leaving out no rank is the way to copy a group. */
    PMPI_Group_excl(from->peer_group, 0, &facts.rank, &facts.peer_group);
    list_made(&facts, hr_id_by_descent(from->id, ++from->children, facts.peer_group, world_group));
    release(from);
}

void hr_note_comm_of_group(MPI_Comm made, int tag, const char *text_tag) {
    if (made == MPI_COMM_NULL)
        return;
    struct hr_comm facts = ask_mpi(made);
    uint64_t tags = hr_hash((uint64_t)tag, text_tag, strlen(text_tag));
    list_made(&facts, hr_id_by_members(tags, facts.peer_group, world_group));
}

void hr_forget_comm(const MPI_Comm *comm) {
    if (!comm || is_predefined(*comm))
        return;
    struct hr_comm *facts = hold(*comm);
    if (!facts || facts->is_unregistered) {
        pthread_mutex_lock(&unregistered_lock);
        unregistered_freed_at = outdate_caches();
        pthread_mutex_unlock(&unregistered_lock);
    }
    release(facts);
    unlist(*comm);
}

/* A call with bad arguments sends nothing, so the other ranks never see it. */
static bool was_refused(int error_class) {
    return error_class == MPI_ERR_ARG || error_class == MPI_ERR_BUFFER ||
           error_class == MPI_ERR_COMM || error_class == MPI_ERR_COUNT ||
           error_class == MPI_ERR_OP || error_class == MPI_ERR_TYPE;
}

void hr_count_unmeasured(MPI_Comm comm, int result) {
    int error_class = MPI_SUCCESS;
    if (result != MPI_SUCCESS)
        PMPI_Error_class(result, &error_class);
    if (was_refused(error_class))
        return;
    struct hr_comm *facts = result == MPI_SUCCESS ? hold_used(comm) : hold(comm);
    if (!facts)
        return;
    HR_BUMP(facts->collectives, 1);
    /* After any other error, nobody knows whether this rank took part. */
    if (error_class != MPI_SUCCESS && error_class != MPI_ERR_TRUNCATE)
        facts->is_compared = false;
    release(facts);
}

static struct hr_comm *cache(struct hr_mpi_thread *mpi, MPI_Comm comm, struct hr_comm *held) {
    struct hr_cached_comm *cached = hr_comm_cache(mpi, comm);
    if (held) {
        release(cached->facts);
        *cached = (struct hr_cached_comm){comm, held};
    }
    return held;
}

struct hr_comm *hr_look_up_comm(struct hr_mpi_thread *mpi, MPI_Comm comm) {
    if (!mpi)
        return &hr_unknown_comm;
    uint64_t freed = HR_LOAD(hr_comms_freed);
    if (mpi->comms_freed != freed) {
        for (size_t i = 0; i < HR_LENGTH(mpi->cached_comms); i++)
            release(mpi->cached_comms[i].facts);
        memset(mpi->cached_comms, 0, sizeof mpi->cached_comms);
        memset(mpi->cached_peers, 0, sizeof mpi->cached_peers);
        mpi->comms_freed = freed;
    }
    return cache(mpi, comm, hold(comm));
}

struct hr_comm *hr_register_comm(struct hr_mpi_thread *mpi, MPI_Comm comm) {
    if (!is_predefined(comm)) {
        pthread_mutex_lock(&unregistered_lock);
        if (unregistered_freed_at <= mpi->comms_freed) {
            struct hr_comm described = ask_mpi(comm);
            described.is_unregistered = true;
            list(&described, 0);
        }
        pthread_mutex_unlock(&unregistered_lock);
    }
    struct hr_comm *facts = cache(mpi, comm, hold_used(comm));
    if (!facts)
        hr_note(HR_NOTE_EXPLAINS, "mpi",
                "Some bytes and peers of MPI calls are missing, because their "
                "communicator was freed before they returned.");
    return facts ? facts : &hr_unknown_comm;
}

int hr_world_rank(const struct hr_comm *facts, int rank) {
    if (facts->id == HR_WORLD_ID)
        return rank;
    int world_rank = MPI_UNDEFINED;
    if (rank >= 0 && rank < facts->peers)
        PMPI_Group_translate_ranks(facts->peer_group, 1, &rank, world_group, &world_rank);
    return world_rank == MPI_UNDEFINED ? -1 : world_rank;
}

struct hr_peer *hr_look_up_peer(struct hr_mpi_thread *mpi, const struct hr_comm *facts, int rank) {
    struct hr_peer *peer = hr_peer_row(mpi, hr_world_rank(facts, rank));
    *hr_peer_cache(mpi, facts, rank) = (struct hr_cached_peer){facts, rank, peer};
    return peer;
}

void hr_communicators_collect(struct hr_profile *profile, int rank) {
    size_t count = HR_ACQUIRE(pool_used);
    for (size_t i = 0; i < count && profile->communicators.count < MOST_ROWS; i++) {
        const struct hr_comm *facts = &pool[i];
        struct hr_communicator seen = {.rank = rank, .communicator = HR_ACQUIRE(facts->id)};
        seen.freed = HR_ACQUIRE(facts->is_freed);
        seen.collectives = HR_ACQUIRE(facts->collectives);
        if (!seen.communicator || !seen.collectives || seen.communicator != HR_LOAD(facts->id))
            continue;
        struct hr_communicator *row = HR_ADD(profile, communicators);
        if (row)
            *row = seen;
    }
}
