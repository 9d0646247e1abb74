/* One thread's MPI tables: calls by site, and messages by peer. */
#ifndef HR_PMPI_SITES_H
#define HR_PMPI_SITES_H

#include "pmpi/entries.h"
#include "pmpi/plugin/network.h"

struct hr_site {
    struct hr_place place; /* Its kind is the function. */
    /* For a site in one of MPI's language bindings, the way to the program's own frame. */
    struct hr_frame_rule binding_frame;
    bool examined;
    int64_t calls, ticks, transfer, bytes_sent, bytes_read;
    int64_t sizes[HR_SIZE_BINS];
    /* At a synchronising collective: the usual transfer so far, and by how much the transfers that
     * were booked before the ranks compared their times were off. */
    int64_t usual_transfer, transfer_correction;
};

struct hr_peer {
    int32_t key; /* World rank plus 2; 0 in an unused row. */
    bool far;
    int64_t messages, bytes, waited;
};

enum { HR_PEER_BITS = 11, HR_CACHED_PEER_BITS = 7, HR_CACHED_COMM_BITS = 4 };

/* Requests are not followed one by one. Those that a thread has posted add up to a budget of
 * transfer time, on which its completion calls draw. */
struct hr_outstanding {
    int64_t requests, sending, receiving;
    int64_t largest;        /* Of a single request. */
    struct hr_peer *source; /* If all the receives are from one. */
    bool several_sources;
};

struct hr_mpi_thread {
    struct hr_places sites;
    struct hr_site *last_site;
    struct hr_outstanding outstanding;
    int64_t late_calls, late_ticks;

    uint64_t comms_freed; /* hr_comms_freed when the caches were last emptied. */
    struct hr_cached_comm {
        MPI_Comm comm;
        struct hr_comm *facts;
    } cached_comms[1 << HR_CACHED_COMM_BITS];
    struct hr_cached_peer {
        MPI_Comm comm;
        int rank;
        struct hr_peer *peer;
    } cached_peers[1 << HR_CACHED_PEER_BITS];

    size_t peer_count;
    struct hr_peer other_peers;
    uint16_t peer_index[2 << HR_PEER_BITS]; /* Row number plus one. */
    struct hr_peer peers[1 << HR_PEER_BITS];
};

/* Makes the thread's tables. NULL if it is not measured. */
struct hr_mpi_thread *hr_mpi_part(struct hr_record *self);

/* Follows a site in a binding library up to the program's code. */
struct hr_site *hr_site_beyond_bindings(struct hr_mpi_thread *mpi, struct hr_site *site,
                                        const void *frame_address);

HR_INLINE struct hr_site *hr_site_of(struct hr_mpi_thread *mpi, int function,
                                     const void *frame_address) {
    struct hr_site *site = hr_place_at(&mpi->sites, hr_caller_frame(frame_address).pc, function);
    if (HR_UNLIKELY(site->place.category == HR_CATEGORY_MPI))
        site = hr_site_beyond_bindings(mpi, site, frame_address);
    HR_STORE(mpi->last_site, site);
    return site;
}

/* The row for a world rank, or for -1 the "other" row. */
struct hr_peer *hr_peer_row(struct hr_mpi_thread *mpi, int world_rank);

#endif
