/* The data of each collective, read only from the arguments that count on this rank. */
#ifndef HR_PMPI_VOLUMES_H
#define HR_PMPI_VOLUMES_H

#include "pmpi/calls/call.h"

struct hr_volume {
    int64_t sent;     /* What this rank contributes; -1 if it has no such part. */
    int64_t received; /* What it has as the result. */
    int64_t moved;    /* What goes in or out of it, for the bound on the transfer. */
};

/* A count for each rank: an array of int or of MPI_Count, or one value for all. */
struct hr_counts {
    const void *array;
    size_t width; /* 0 if `same` holds. */
    int64_t same;
};
#define HR_COUNTS(counts) ((struct hr_counts){counts, sizeof *(counts), 0})
#define HR_SAME(count) ((struct hr_counts){NULL, 0, count})

HR_INLINE struct hr_volume hr_nothing(void) { return (struct hr_volume){-1, 0, 0}; }

HR_INLINE struct hr_volume hr_reduction(const struct hr_call *call, int64_t count,
                                        MPI_Datatype type) {
    int64_t bytes = hr_bytes(call, count, type);
    return (struct hr_volume){bytes, bytes, bytes};
}

HR_INLINE void hr_count_volume(struct hr_site *site, int64_t sent, int64_t received) {
    if (!HR_UNLIKELY(sent < 0))
        hr_count_message(site, sent, 0);
    hr_add(&site->bytes_received, received);
}

struct hr_volume hr_reduce(const struct hr_call *call, int root, int64_t count, MPI_Datatype type);
struct hr_volume hr_exclusive_scan(const struct hr_call *call, int64_t count, MPI_Datatype type);
struct hr_volume hr_broadcast(const struct hr_call *call, int root, int64_t count,
                              MPI_Datatype type);
struct hr_volume hr_gather(const struct hr_call *call, int root, const void *buffer, int64_t count,
                           MPI_Datatype type, struct hr_counts received,
                           MPI_Datatype received_type);
struct hr_volume hr_scatter(const struct hr_call *call, int root, struct hr_counts counts,
                            MPI_Datatype type, int64_t received, MPI_Datatype received_type);
struct hr_volume hr_allgather(const struct hr_call *call, const void *buffer, int64_t count,
                              MPI_Datatype type, struct hr_counts received,
                              MPI_Datatype received_type);
struct hr_volume hr_alltoall(const struct hr_call *call, const void *buffer,
                             struct hr_counts counts, MPI_Datatype type, struct hr_counts received,
                             MPI_Datatype received_type);
struct hr_volume hr_alltoallw(const struct hr_call *call, const void *buffer,
                              struct hr_counts counts, const MPI_Datatype *types,
                              struct hr_counts received, const MPI_Datatype *received_types);
struct hr_volume hr_reduce_scatter(const struct hr_call *call, struct hr_counts counts,
                                   MPI_Datatype type);
struct hr_volume hr_neighbour_allgather(const struct hr_call *call, int64_t count,
                                        MPI_Datatype type, struct hr_counts received,
                                        MPI_Datatype received_type);
struct hr_volume hr_neighbour_alltoall(const struct hr_call *call, struct hr_counts counts,
                                       MPI_Datatype type, struct hr_counts received,
                                       MPI_Datatype received_type);
struct hr_volume hr_neighbour_alltoallw(const struct hr_call *call, struct hr_counts counts,
                                        const MPI_Datatype *types, struct hr_counts received,
                                        const MPI_Datatype *received_types);

#endif
