/* A sample of one thread's synchronising collectives, which postproc compares between ranks: the
 * rank that comes last does not wait, so the shortest time is the transfer.
 *
 * A call is kept if a hash of its communicator and its number there starts with enough zero bits,
 * so ranks choose the same calls with no message. When the sample is full, the sites and sizes that
 * hold most of it need one more bit. A thinner sample is a subset of a thicker one, so ranks need
 * not thin alike. */
#ifndef HR_PMPI_ARRIVALS_H
#define HR_PMPI_ARRIVALS_H

#include "runtime/api.h"

enum { HR_MOST_ARRIVALS = 1024 };

/* The part of the sample that is of one site and size. */
struct hr_stratum {
    uint16_t kept;
    uint16_t zero_bits;
};

struct hr_kept_arrival {
    struct hr_stratum *stratum;
    uint64_t communicator;
    int64_t sequence, duration;
    int32_t site, members, size_class;
};

/* All zeros is an empty sample. */
struct hr_arrivals {
    uint64_t version; /* A sequence lock: odd during a change. */
    size_t count;
    struct hr_kept_arrival calls[HR_MOST_ARRIVALS];
};

/* Larger jobs keep fewer calls of each rank. */
void hr_arrivals_start(int world_size);

HR_INLINE bool hr_is_sampled(const struct hr_stratum *stratum, uint64_t communicator,
                             int64_t sequence) {
    /* Two rounds, so that the choice does not fall in step with a loop of the program's. */
    uint64_t hash = (communicator + (uint64_t)sequence) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash <= UINT64_MAX >> stratum->zero_bits;
}

void hr_keep_arrival(struct hr_arrivals *arrivals, const struct hr_kept_arrival *call);

/* For any thread: adds the rows of /arrivals, with `site` as it was given. */
void hr_arrivals_collect(const struct hr_arrivals *arrivals, struct hr_profile *profile, int rank,
                         double seconds_per_tick);

#endif
