/* One thread's MPI tables: calls by site, and messages by peer. */
#ifndef HR_PMPI_SITES_H
#define HR_PMPI_SITES_H

#include "pmpi/calls/arrivals.h"
#include "pmpi/calls/core_loss.h"
#include "pmpi/calls/datatypes.h"
#include "pmpi/calls/times.h"
#include "pmpi/entries.h"

/* A site's part in loops of polls. See poll_loops.h. */
struct hr_polling_site {
    uint64_t key;         /* Its hr_place_key once a stretch has found it, but not in a binding. */
    int64_t version;      /* The record's during the last untimed stretch that it was part of. */
    int64_t calls_before; /* That stretch. */
    int64_t loop;         /* The number of its last loop, */
    struct hr_site *next; /* and that loop's next site. */
    /* Recent polls that were timed: how many, and the ticks in them and before them. */
    int64_t timed, mpi_ticks, useful_ticks;
    int64_t success_ticks; /* What it usually takes to find something in a loop. */
};

struct hr_site {
    struct hr_place place; /* Its kind is the function. */
    /* For a site in one of MPI's language bindings, the way to the program's own frame. */
    struct hr_frame_rule binding_frame;
    bool examined, is_in_python_binding;
    uint8_t binding_readings; /* What such a binding adds to the gap in polls.h. */
    bool misses_receives;
    int64_t calls, ticks, longest, bytes_sent, bytes_read, bytes_received;
    int64_t next_path_at, path_ticks; /* See call_paths.h. The latter are booked to paths. */
    int64_t overlap_ticks;            /* See overlap.h. */
    int64_t sizes[HR_SIZE_BINS];
    int64_t slept_ticks;             /* After its failed polls, as our own thread has found. */
    struct hr_time_cell *quick_cell; /* The last that hr_book_quickly used, or NULL. */
    /* Calls that wait for their batch of requests to be booked. */
    int64_t deferred_calls, deferred_ticks;
    struct hr_site *next_deferred;
    struct hr_polling_site polling;
    /* The path that the last points have found: how many of them, and `path_ticks` before. */
    uint64_t last_path;
    int64_t same_path_points, same_path_since;
    struct hr_stratum strata[HR_SIZE_BINS];
};

struct hr_peer {
    int32_t key; /* World rank plus 2; 0 in an unused row. */
    int64_t messages, bytes;
};

enum { HR_SITE_BITS = 10, HR_MOST_SITES = (1 << HR_SITE_BITS) + HR_MPI_FUNCTION_COUNT };
enum { HR_PEER_BITS = 11, HR_CACHED_PEER_BITS = 7, HR_CACHED_COMM_BITS = 4 };

/* The batch of requests.h. */
struct hr_outstanding {
    int64_t requests, completed;
    int64_t waits; /* Calls that have blocked for them. */
    struct hr_work sending, receiving;
    int64_t received_bytes; /* Of the completed receives. `receiving` has the bytes known before. */
    enum hr_route route;
    struct hr_peer *partner; /* That of the last request. */
    struct hr_peer *source;  /* If all the receives are from one. */
    struct hr_site *deferred_sites;
};

/* The copies of completion.h, with an element for each request of the call in progress. */
struct hr_watched {
    int room;
    MPI_Request *handles;
    uint8_t *roles;
    MPI_Status *statuses;
    struct hr_operation *operations;
};

/* The thread's last loop of polls. See poll_loops.h. */
struct hr_poll_loop {
    bool is_in_stretch;
    int timed_left; /* Until the next stretch. */
    int surprises;  /* Stretches in a row that did not keep the pace. */
    int64_t number;
    int64_t timed;     /* Polls of this loop. */
    int64_t left_over; /* Polls that the last stretch had to go, if positive. */
    struct hr_site *sites;
    int64_t version, useful_ticks; /* The record's, after the last timed poll. */
    int64_t pace_error;            /* How much longer than expected stretches take, in 256ths. */
    bool is_tight;                 /* These three are for the gaps of polls.h. */
    int spin_score;
    int64_t left_at;
    int64_t last_duration;  /* Of the last timed poll. */
    int64_t slow_successes; /* The ticks by which recent ones exceeded what is usual. */
    struct hr_core_reading core;
    int64_t timed_until; /* No stretch begins before this. */
};

struct hr_mpi_thread {
    struct hr_places sites;
    /* With the record's `since`, this is all that a call in progress has yet to book. */
    struct hr_site *last_site;
    struct hr_poll_loop poll_loop;

    int64_t receives; /* Made or posted. */
    struct hr_outstanding outstanding;
    struct hr_watched watched;
    struct hr_work accesses; /* One-sided ones, since a window was last synchronised. */

    uint64_t comms_freed; /* hr_comms_freed when the caches were last emptied. */
    struct hr_cached_comm {
        MPI_Comm comm;
        struct hr_comm *facts;
    } cached_comms[1 << HR_CACHED_COMM_BITS];
    struct hr_cached_peer {
        const struct hr_comm *facts;
        int rank;
        struct hr_peer *peer;
    } cached_peers[1 << HR_CACHED_PEER_BITS];
    struct hr_cached_type cached_types[1 << HR_CACHED_TYPE_BITS];

    size_t peer_count;
    struct hr_peer other_peers;
    uint16_t peer_index[2 << HR_PEER_BITS]; /* Row number plus one. */
    struct hr_peer peers[1 << HR_PEER_BITS];

    struct hr_arrivals arrivals;
    struct hr_times times;
};

/* Makes the thread's tables. NULL if it is not measured. */
struct hr_mpi_thread *hr_mpi_tables_of(struct hr_record *self);

/* libffi is one of the system's libraries. */
HR_INLINE bool hr_may_be_in_binding(const struct hr_site *site) {
    return site->place.category == HR_CATEGORY_MPI || site->place.category == HR_CATEGORY_SYSTEM;
}

/* Follows a site in a binding library up to the program's code. */
struct hr_site *hr_site_beyond_bindings(struct hr_mpi_thread *mpi, struct hr_site *site,
                                        const void *frame_address);

/* The site of a call from the program's own code, if it lies where a search would start. Else
 * NULL. */
HR_INLINE struct hr_site *hr_known_site(const struct hr_mpi_thread *mpi, int function,
                                        const void *frame_address) {
    uint64_t key = hr_place_key(hr_caller_frame(frame_address).pc, function);
    const struct hr_place_entry *entry = &mpi->sites.index[hr_spread(key, HR_SITE_BITS + 1)];
    struct hr_site *site = (struct hr_site *)entry->row;
    if (HR_UNLIKELY(entry->key != key || mpi->sites.unloads != HR_LOAD(hr_module_unloads) ||
                    hr_may_be_in_binding(site)))
        return NULL;
    return site;
}

HR_INLINE struct hr_site *hr_site_of(struct hr_mpi_thread *mpi, int function,
                                     const void *frame_address) {
    struct hr_site *site = hr_place_at(&mpi->sites, hr_caller_frame(frame_address).pc, function);
    if (HR_UNLIKELY(hr_may_be_in_binding(site)))
        site = hr_site_beyond_bindings(mpi, site, frame_address);
    HR_STORE(mpi->last_site, site);
    return site;
}

/* How the histogram and the sample name a site: by its offset among the rows, which is quicker to
 * find than its position. */
HR_INLINE uint64_t hr_site_key(const struct hr_mpi_thread *mpi, const struct hr_site *site) {
    return (uint64_t)((const char *)site - mpi->sites.rows);
}

/* `peer` is the rank that the calls waited for, or NULL. */
HR_INLINE void hr_book_time(struct hr_mpi_thread *mpi, const struct hr_site *site,
                            enum hr_route route, const struct hr_peer *peer, int64_t calls,
                            int64_t ticks, struct hr_work work) {
    struct hr_time_cell *cell =
        hr_time_cell(&mpi->times, hr_time_key(hr_site_key(mpi, site), route, peer ? peer->key : 0,
                                              hr_size_class(work.bytes), hr_time_class(ticks)));
    hr_add(&cell->calls, calls);
    hr_add(&cell->ticks, ticks);
    hr_add(&cell->work.messages, work.messages);
    hr_add(&cell->work.bytes, work.bytes);
}

/* The row for a world rank, or for -1 the "other" row. */
struct hr_peer *hr_peer_row(struct hr_mpi_thread *mpi, int world_rank);

#endif
