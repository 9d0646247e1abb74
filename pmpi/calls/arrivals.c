#include "pmpi/calls/arrivals.h"

#include "pmpi/calls/times.h"

#include <sched.h>

static size_t capacity = HR_MOST_ARRIVALS;

void hr_arrivals_start(int world_size) {
    enum { FEWEST = 128, FOR_THE_JOB = 1 << 20 };
    capacity = (size_t)hr_clamp(FOR_THE_JOB / world_size, FEWEST, HR_MOST_ARRIVALS);
}

/* Halves the strata that hold more than half as many calls as the largest. */
static void thin(struct hr_arrivals *arrivals) {
    enum { MOST_ZERO_BITS = 63 };
    struct hr_kept_arrival *end = arrivals->calls + arrivals->count, *next = arrivals->calls;
    int64_t largest = 0;
    for (struct hr_kept_arrival *call = arrivals->calls; call < end; call++)
        largest = hr_max(largest, call->stratum->kept);
    for (struct hr_kept_arrival *call = arrivals->calls; call < end; call++) {
        struct hr_stratum *stratum = call->stratum;
        stratum->zero_bits += stratum->kept > largest / 2 && stratum->zero_bits < MOST_ZERO_BITS;
        stratum->kept = 0;
    }
    for (struct hr_kept_arrival *call = arrivals->calls; call < end; call++) {
        if (call->stratum->zero_bits < MOST_ZERO_BITS &&
            hr_is_sampled(call->stratum, call->communicator, call->sequence)) {
            call->stratum->kept++;
            *next++ = *call;
        }
    }
    HR_STORE(arrivals->count, (size_t)(next - arrivals->calls));
}

void hr_keep_arrival(struct hr_arrivals *arrivals, const struct hr_kept_arrival *call) {
    HR_BUMP(arrivals->version, 1);
    hr_keep_order();
    arrivals->calls[arrivals->count] = *call;
    call->stratum->kept++;
    HR_BUMP(arrivals->count, 1);
    /* Well below the capacity, so that the next thinning is far off. */
    if (arrivals->count >= capacity)
        while (arrivals->count > capacity - capacity / 8)
            thin(arrivals);
    hr_keep_order();
    HR_BUMP(arrivals->version, 1);
}

static bool try_collect(const struct hr_arrivals *arrivals, struct hr_profile *profile, int rank,
                        double seconds_per_tick) {
    uint64_t version = HR_LOAD(arrivals->version);
    hr_keep_order();
    size_t count = HR_LOAD(arrivals->count);
    struct hr_arrival *rows = count ? hr_profile_add(profile, HR_TABLE_arrivals, count) : NULL;
    for (size_t i = 0; rows && i < count; i++) {
        const struct hr_kept_arrival *call = &arrivals->calls[i];
        int64_t duration = HR_LOAD(call->duration);
        rows[i] = (struct hr_arrival){.rank = rank,
                                      .site = HR_LOAD(call->site),
                                      .communicator = HR_LOAD(call->communicator),
                                      .sequence = HR_LOAD(call->sequence),
                                      .members = HR_LOAD(call->members),
                                      .time_s = (float)(seconds_per_tick * (double)duration),
                                      .size_class = (uint8_t)HR_LOAD(call->size_class),
                                      .time_class = (uint8_t)hr_time_class(duration)};
    }
    hr_keep_order();
    return version % 2 == 0 && version == HR_LOAD(arrivals->version);
}

void hr_arrivals_collect(const struct hr_arrivals *arrivals, struct hr_profile *profile, int rank,
                         double seconds_per_tick) {
    /* Bounded, because the owner may be held in mid-change by a fatal signal. */
    enum { ATTEMPTS = 100 };
    size_t before = profile->arrivals.count;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (try_collect(arrivals, profile, rank, seconds_per_tick))
            return;
        profile->arrivals.count = before;
        sched_yield();
    }
}
