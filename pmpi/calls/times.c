#include "pmpi/calls/times.h"

#include "runtime/format/heap.h"
#include "runtime/format/sort.h"

enum {
    CELLS_WITHOUT_PEERS = HR_TIME_CELLS - HR_OVERFLOW_CELLS,
    CELLS_WITH_PEERS = HR_TIME_CELLS / 2
};

static uint64_t bits(uint64_t key, int first, int end) {
    return key >> first & ((UINT64_C(1) << (end - first)) - 1);
}

static struct hr_mpi_time decode(uint64_t key) {
    return (struct hr_mpi_time){
        .site = (int32_t)(key >> HR_KEY_SITE),
        .route = (uint8_t)bits(key, HR_KEY_ROUTE, HR_KEY_SITE),
        .peer = (int32_t)hr_max((int64_t)bits(key, HR_KEY_PEER, HR_KEY_ROUTE) - 2, -1),
        .size_class = (uint8_t)bits(key, HR_KEY_SIZE, HR_KEY_PEER),
        .time_class = (uint8_t)bits(key, 0, HR_KEY_SIZE)};
}

/* NULL if the cell is new and the table already holds `limit`. */
static struct hr_time_cell *find(struct hr_times *times, uint64_t key, uint64_t phases,
                                 size_t limit) {
    size_t at = hr_spread(key + phases, HR_TIME_INDEX_BITS);
    for (; times->index[at]; at = (at + 1) % HR_LENGTH(times->index)) {
        struct hr_time_cell *cell = &times->cells[times->index[at]];
        if (cell->key == key && cell->phases == phases)
            return cell;
    }
    if (times->count >= limit)
        return NULL;
    size_t number = times->count + 1;
    times->cells[number] = (struct hr_time_cell){.key = key, .phases = phases};
    times->index[at] = (uint16_t)number;
    HR_PUBLISH(times->count, number);
    return &times->cells[number];
}

struct hr_time_cell *hr_find_time_cell(struct hr_times *times, uint64_t key, uint64_t phases) {
    struct hr_time_cell *cell = find(times, key, phases, CELLS_WITH_PEERS);
    if (cell)
        return cell;
    struct hr_mpi_time parts = decode(key);
    uint64_t site = (uint64_t)parts.site;
    if (parts.route == HR_ROUTE_PEER || parts.route == HR_ROUTE_PARTNERS)
        key = hr_time_key(site, HR_ROUTE_PARTNERS, 0, parts.size_class, parts.time_class);
    cell = find(times, key, phases, CELLS_WITHOUT_PEERS);
    return cell ? cell
                : find(times, hr_time_key(site, HR_ROUTE_OVERFLOW, 0, 0, HR_MIXED_TIMES), 0,
                       HR_TIME_CELLS);
}

/* A series is the cells that differ only in duration. */
static int compare_series(const struct hr_time_cell *a, const struct hr_time_cell *b) {
    uint64_t left = a->key >> HR_KEY_SIZE, right = b->key >> HR_KEY_SIZE;
    return left != right ? (left > right) - (left < right)
                         : (a->phases > b->phases) - (a->phases < b->phases);
}

static int compare_cells(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct hr_time_cell *a = left, *b = right;
    int order = compare_series(a, b);
    return order ? order : (a->key > b->key) - (a->key < b->key);
}

/* Neighbours that together hold little of the series' time share a row, which keeps the spool
 * small. Those of synchronising collectives do not, since /arrivals refers to their classes. */
static void add_series(const struct hr_time_cell *cell, const struct hr_time_cell *end,
                       struct hr_profile *profile, int rank, double seconds_per_tick) {
    enum { PARTS = 32 };
    int64_t little = 0, row_ticks = 0;
    for (const struct hr_time_cell *each = cell; each < end; each++)
        little += each->ticks / PARTS;
    for (struct hr_mpi_time *row = NULL; cell < end; cell++) {
        if (!row || row->route == HR_ROUTE_SYNCHRONISED || row_ticks + cell->ticks > little) {
            row = HR_ADD(profile, mpi_times);
            if (!row)
                return;
            *row = decode(cell->key);
            row->rank = rank;
            row->phases = cell->phases;
            row_ticks = 0;
        }
        row_ticks += cell->ticks;
        row->time_s = seconds_per_tick * (double)row_ticks;
        row->calls += cell->calls;
        bool is_brief =
            decode(cell->key).time_class == HR_MIXED_TIMES && row->route == HR_ROUTE_PARTNERS;
        row->messages += (float)(is_brief ? cell->calls : cell->work.messages);
        row->bytes += (float)cell->work.bytes;
    }
}

void hr_times_collect(const struct hr_times *times, struct hr_profile *profile, int rank,
                      double seconds_per_tick) {
    size_t count = HR_ACQUIRE(times->count);
    struct hr_time_cell *copy = count ? hr_heap_resize(NULL, count, sizeof *copy) : NULL;
    if (!copy) {
        profile->out_of_memory |= count > 0;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const struct hr_time_cell *cell = &times->cells[1 + i];
        copy[i] = (struct hr_time_cell){cell->key,
                                        cell->phases,
                                        HR_LOAD(cell->calls),
                                        HR_LOAD(cell->ticks),
                                        {HR_LOAD(cell->work.messages), HR_LOAD(cell->work.bytes)}};
    }
    profile->out_of_memory |= !hr_sort(copy, count, sizeof *copy, compare_cells, NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_series(&copy[first], &copy[end]) == 0)
            end++;
        add_series(copy + first, copy + end, profile, rank, seconds_per_tick);
    }
    hr_heap_free(copy);
    if (count >= CELLS_WITH_PEERS)
        hr_note(HR_NOTE_EXPLAINS, "mpi",
                "A thread's MPI calls were too varied to keep apart, so some of its waits "
                "name no peer, and their split from transfer is coarser.");
}
