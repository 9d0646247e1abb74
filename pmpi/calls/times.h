/* One thread's histogram of MPI time: the measurement from which postproc tells waiting from
 * transfer. A cell sums the calls of one site that are alike in route, peer, size, duration and
 * open phases. Time that is in no cell moved no data. */
#ifndef HR_PMPI_TIMES_H
#define HR_PMPI_TIMES_H

#include "runtime/api.h"
#include "runtime/format/network.h"
#include "runtime/format/sampled.h"

/* What a call had the network do. */
struct hr_work {
    int64_t messages; /* Sent in sequence: each costs one latency. */
    int64_t bytes;
};

struct hr_time_cell {
    uint64_t key, phases;
    int64_t calls, ticks;
    struct hr_work work;
};

enum {
    HR_TIME_INDEX_BITS = 16,
    HR_TIME_CELLS = 1 << (HR_TIME_INDEX_BITS - 1),
    HR_OVERFLOW_CELLS = 2048
};

/* All zeros is an empty table. */
struct hr_times {
    size_t count;
    uint16_t index[1 << HR_TIME_INDEX_BITS]; /* Cell numbers. Cell 0 matches no key. */
    struct hr_time_cell cells[1 + HR_TIME_CELLS];
};

/* Where the parts of a key start. Sorted keys keep a site together, with its durations last. */
enum { HR_KEY_SIZE = 6, HR_KEY_PEER = 10, HR_KEY_ROUTE = 41, HR_KEY_SITE = 44 };

/* The class of a cell that mixes durations. In one of brief calls, each call is one message. */
enum { HR_MIXED_TIMES = 1 };

/* Each class is twice as long as the one before. They start above HR_MIXED_TIMES. */
HR_INLINE int hr_time_class(int64_t ticks) {
    enum { SHORTEST_TICKS = 255 };
    return 63 - __builtin_clzll((uint64_t)ticks | SHORTEST_TICKS);
}

/* `site` is under 2^20, and `peer_key` is that of a struct hr_peer, or 0. */
HR_INLINE uint64_t hr_time_key(uint64_t site, enum hr_route route, int32_t peer_key, int size_class,
                               int time_class) {
    return site << HR_KEY_SITE | (uint64_t)route << HR_KEY_ROUTE |
           (uint64_t)peer_key << HR_KEY_PEER | (uint64_t)size_class << HR_KEY_SIZE |
           (uint64_t)time_class;
}

/* Finds or adds a cell. As the table fills up, it may be one with a coarser key. */
struct hr_time_cell *hr_find_time_cell(struct hr_times *times, uint64_t key, uint64_t phases);

HR_INLINE struct hr_time_cell *hr_time_cell(struct hr_times *times, uint64_t key) {
    uint64_t phases = HR_LOAD(hr_open_phases);
    struct hr_time_cell *cell =
        &times->cells[times->index[hr_spread(key + phases, HR_TIME_INDEX_BITS)]];
    if (HR_UNLIKELY(cell->key != key || cell->phases != phases))
        return hr_find_time_cell(times, key, phases);
    return cell;
}

/* For any thread: adds the rows of /mpi_times. Their `site` is still the one in the key. */
void hr_times_collect(const struct hr_times *times, struct hr_profile *profile, int rank,
                      double seconds_per_tick);

#endif
