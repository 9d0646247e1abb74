#include "pmpi/calls/volumes.h"

static int64_t count_at(struct hr_counts counts, int position) {
    if (counts.width == 0)
        return counts.same;
    return counts.width == sizeof(int) ? ((const int *)counts.array)[position]
                                       : ((const MPI_Count *)counts.array)[position];
}

static int64_t total_bytes(const struct hr_call *call, struct hr_counts counts, int length,
                           MPI_Datatype type) {
    int64_t count = counts.width ? 0 : counts.same * length;
    for (int i = 0; counts.width && i < length; i++)
        count += count_at(counts, i);
    return hr_bytes(call, count, type);
}

static int64_t mixed_bytes(const struct hr_call *call, struct hr_counts counts, int length,
                           const MPI_Datatype *types) {
    int64_t bytes = 0;
    for (int i = 0; i < length; i++)
        bytes += hr_bytes(call, count_at(counts, i), types[i]);
    return bytes;
}

static struct hr_volume exchanged(int64_t sent, int64_t received) {
    return (struct hr_volume){sent, received, hr_max(sent, received)};
}

static bool is_root(const struct hr_comm *facts, int root) {
    return facts->is_inter ? root == MPI_ROOT : facts->size && root == facts->rank;
}

/* On an intercommunicator, the root's own group only takes or gives the result. */
static bool is_in_roots_group(int root) { return root == MPI_ROOT || root == MPI_PROC_NULL; }

struct hr_volume hr_reduce(const struct hr_call *call, int root, int64_t count, MPI_Datatype type) {
    if (root == MPI_PROC_NULL)
        return hr_nothing();
    int64_t bytes = hr_bytes(call, count, type);
    return exchanged(root == MPI_ROOT ? -1 : bytes, is_root(call->comm, root) ? bytes : 0);
}

struct hr_volume hr_exclusive_scan(const struct hr_call *call, int64_t count, MPI_Datatype type) {
    int64_t bytes = hr_bytes(call, count, type);
    return exchanged(bytes, call->comm->rank > 0 ? bytes : 0);
}

struct hr_volume hr_broadcast(const struct hr_call *call, int root, int64_t count,
                              MPI_Datatype type) {
    if (root == MPI_PROC_NULL)
        return hr_nothing();
    int64_t bytes = hr_bytes(call, count, type);
    return is_root(call->comm, root) ? exchanged(bytes, 0) : exchanged(-1, bytes);
}

static int64_t own_part(const struct hr_call *call, const void *buffer, int64_t count,
                        MPI_Datatype type, struct hr_counts received, MPI_Datatype received_type) {
    return buffer == MPI_IN_PLACE
               ? hr_bytes(call, count_at(received, call->comm->rank), received_type)
               : hr_bytes(call, count, type);
}

struct hr_volume hr_gather(const struct hr_call *call, int root, const void *buffer, int64_t count,
                           MPI_Datatype type, struct hr_counts received,
                           MPI_Datatype received_type) {
    const struct hr_comm *facts = call->comm;
    return exchanged(
        is_in_roots_group(root) ? -1 : own_part(call, buffer, count, type, received, received_type),
        is_root(facts, root) ? total_bytes(call, received, facts->peers, received_type) : 0);
}

struct hr_volume hr_scatter(const struct hr_call *call, int root, struct hr_counts counts,
                            MPI_Datatype type, int64_t received, MPI_Datatype received_type) {
    const struct hr_comm *facts = call->comm;
    if (is_root(facts, root))
        return exchanged(total_bytes(call, counts, facts->peers, type),
                         facts->is_inter ? 0 : hr_bytes(call, count_at(counts, facts->rank), type));
    bool receives = facts->size && !is_in_roots_group(root);
    return exchanged(-1, receives ? hr_bytes(call, received, received_type) : 0);
}

struct hr_volume hr_allgather(const struct hr_call *call, const void *buffer, int64_t count,
                              MPI_Datatype type, struct hr_counts received,
                              MPI_Datatype received_type) {
    const struct hr_comm *facts = call->comm;
    return exchanged(own_part(call, buffer, count, type, received, received_type),
                     total_bytes(call, received, facts->peers, received_type));
}

struct hr_volume hr_alltoall(const struct hr_call *call, const void *buffer,
                             struct hr_counts counts, MPI_Datatype type, struct hr_counts received,
                             MPI_Datatype received_type) {
    int peers = call->comm->peers;
    int64_t incoming = total_bytes(call, received, peers, received_type);
    return exchanged(buffer == MPI_IN_PLACE ? incoming : total_bytes(call, counts, peers, type),
                     incoming);
}

struct hr_volume hr_alltoallw(const struct hr_call *call, const void *buffer,
                              struct hr_counts counts, const MPI_Datatype *types,
                              struct hr_counts received, const MPI_Datatype *received_types) {
    int peers = call->comm->peers;
    int64_t incoming = mixed_bytes(call, received, peers, received_types);
    return exchanged(buffer == MPI_IN_PLACE ? incoming : mixed_bytes(call, counts, peers, types),
                     incoming);
}

struct hr_volume hr_reduce_scatter(const struct hr_call *call, struct hr_counts counts,
                                   MPI_Datatype type) {
    return exchanged(total_bytes(call, counts, call->comm->size, type),
                     hr_bytes(call, count_at(counts, call->comm->rank), type));
}

/* Nothing goes to or comes from MPI_PROC_NULL, as beyond the edge of a grid: -1 if all are that.
 * The i-th block has the type at `i * type_step`. */
static int64_t bytes_of_neighbours(const struct hr_call *call, bool incoming,
                                   struct hr_counts counts, const MPI_Datatype *types,
                                   size_t type_step) {
    const struct hr_comm *facts = call->comm;
    int first = incoming ? facts->destinations : 0;
    int64_t bytes = -1;
    for (int i = 0; i < (incoming ? facts->sources : facts->destinations); i++)
        if (facts->neighbours[first + i] != MPI_PROC_NULL)
            bytes = hr_max(bytes, 0) +
                    hr_bytes(call, count_at(counts, i), types[(size_t)i * type_step]);
    return bytes;
}

struct hr_volume hr_neighbour_alltoall(const struct hr_call *call, struct hr_counts counts,
                                       MPI_Datatype type, struct hr_counts received,
                                       MPI_Datatype received_type) {
    return exchanged(bytes_of_neighbours(call, false, counts, &type, 0),
                     hr_max(bytes_of_neighbours(call, true, received, &received_type, 0), 0));
}

struct hr_volume hr_neighbour_alltoallw(const struct hr_call *call, struct hr_counts counts,
                                        const MPI_Datatype *types, struct hr_counts received,
                                        const MPI_Datatype *received_types) {
    return exchanged(bytes_of_neighbours(call, false, counts, types, 1),
                     hr_max(bytes_of_neighbours(call, true, received, received_types, 1), 0));
}

struct hr_volume hr_neighbour_allgather(const struct hr_call *call, int64_t count,
                                        MPI_Datatype type, struct hr_counts received,
                                        MPI_Datatype received_type) {
    struct hr_volume volume =
        hr_neighbour_alltoall(call, HR_SAME(count), type, received, received_type);
    if (volume.sent > 0)
        volume.sent = hr_bytes(call, count, type);
    return volume;
}
