#include "pmpi/calls/identity.h"

#include "runtime/api.h"

#include <pthread.h>

/* Open MPI searches the whole world for each rank that it translates. */
enum { MOST_MEMBERS = 4096, GROUP_BITS = 12 };

static uint64_t combine(uint64_t hash, uint64_t value) {
    return hr_hash(hash, &value, sizeof value);
}

static int world_rank_of(int rank, MPI_Group members, MPI_Group world) {
    int world_rank = MPI_UNDEFINED;
    PMPI_Group_translate_ranks(members, 1, &rank, world, &world_rank);
    return world_rank;
}

uint64_t hr_id_by_descent(uint64_t parent_id, int64_t number, MPI_Group members, MPI_Group world) {
    if (!parent_id)
        return 0;
    uint64_t id = combine(combine(HR_HASH_START, parent_id), (uint64_t)number);
    return combine(id, (uint64_t)world_rank_of(0, members, world));
}

/* Counts from 1. Once the table is full, a new signature gets 0 for good. */
static uint64_t count_use(uint64_t signature) {
    static struct { uint64_t signature, uses; } groups[1 << GROUP_BITS];
    static size_t count;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    size_t at = hr_spread(signature, GROUP_BITS);
    while (groups[at].uses && groups[at].signature != signature)
        at = (at + 1) % HR_LENGTH(groups);
    if (groups[at].uses || count < HR_LENGTH(groups) / 2) {
        count += groups[at].uses++ == 0;
        groups[at].signature = signature;
    }
    uint64_t uses = groups[at].uses;
    pthread_mutex_unlock(&lock);
    return uses;
}

uint64_t hr_id_by_members(uint64_t tag, MPI_Group members, MPI_Group world) {
    int size = 0;
    PMPI_Group_size(members, &size);
    if (size > MOST_MEMBERS)
        return 0;
    uint64_t signature = combine(HR_HASH_START, tag);
    for (int rank = 0; rank < size; rank++) {
        int world_rank = world_rank_of(rank, members, world);
        if (world_rank == MPI_UNDEFINED)
            return 0;
        signature = combine(signature, (uint64_t)world_rank);
    }
    uint64_t uses = count_use(signature);
    return uses ? combine(signature, uses) : 0;
}
