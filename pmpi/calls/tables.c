#include "pmpi/calls/tables.h"

#include "pmpi/calls/request_table.h"
#include "pmpi/calls/requests.h"
#include "runtime/format/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct hr_mpi_function functions[] = {
#define HR_MPI_FUNCTION(id, key, name, kind) {id, #name, kind},
#include "mpi_functions.def"
#undef HR_MPI_FUNCTION
};

static void name_function(struct hr_profile *profile, int function) {
    struct hr_mpi_function *row = HR_ADD(profile, mpi_functions);
    if (row)
        *row = functions[function];
}

static int64_t bytes_received_at(const struct hr_site *site) {
    bool completes = strcmp(functions[site->place.kind].kind, "completion") == 0;
    bool is_unknown =
        HR_LOAD(site->misses_receives) || (completes && HR_LOAD(hr_request_table.misses_receives));
    return is_unknown ? -1 : HR_LOAD(site->bytes_received);
}

/* `running_s` is the time so far in a call that has not returned. */
static void add_site(const struct hr_site *site, double running_s, double slept_s,
                     struct hr_profile *profile, const struct hr_thread *thread,
                     double seconds_per_tick) {
    int64_t calls = HR_LOAD(site->calls) + (running_s > 0), ticks = HR_LOAD(site->ticks);
    struct hr_mpi_site *row = calls ? HR_ADD(profile, mpi_sites) : NULL;
    if (!row)
        return;
    *row =
        (struct hr_mpi_site){.rank = thread->rank,
                             .thread = thread->thread,
                             .function = site->place.kind,
                             .module = site->place.module,
                             .offset = site->place.offset,
                             .calls = calls,
                             .time_s = seconds_per_tick * (double)ticks + running_s + slept_s,
                             .transfer_s = strcmp(functions[site->place.kind].kind, "io") ? NAN : 0,
                             .bytes_sent = HR_LOAD(site->bytes_sent),
                             .bytes_read = HR_LOAD(site->bytes_read),
                             .bytes_received = bytes_received_at(site),
                             .longest_s = seconds_per_tick * (double)HR_LOAD(site->longest),
                             .overlap_s = seconds_per_tick * (double)HR_LOAD(site->overlap_ticks)};
    for (int bin = 0; bin < HR_SIZE_BINS; bin++)
        row->sizes[bin] = HR_LOAD(site->sizes[bin]);
    name_function(profile, row->function);
}

static void add_peer(const struct hr_peer *peer, struct hr_profile *profile, int rank) {
    struct hr_traffic *row = HR_ADD(profile, traffic);
    if (row)
        *row = (struct hr_traffic){rank, peer->key - 2, HR_LOAD(peer->messages),
                                   HR_LOAD(peer->bytes), NAN};
}

/* The thread's sleeps between polls, over the ticks that its sites have of them. */
static double seconds_per_slept_tick(const struct hr_mpi_thread *mpi,
                                     const struct hr_thread *thread) {
    const struct hr_site *site;
    int64_t ticks = 0;
    for (size_t i = 0; thread->polling_s > 0 && (site = hr_places_row(&mpi->sites, i)); i++)
        ticks += HR_LOAD(site->slept_ticks);
    return ticks > 0 ? thread->polling_s / (double)ticks : 0;
}

/* Sets `row_numbers` to the row of /mpi_sites of each of the thread's sites, or to -1. */
static void add_sites(const struct hr_mpi_thread *mpi, struct hr_profile *profile,
                      struct hr_thread *thread, double seconds_per_tick, int32_t *row_numbers) {
    const struct hr_site *site, *last = HR_LOAD(mpi->last_site);
    double slept_tick_s = seconds_per_slept_tick(mpi, thread);
    for (size_t i = 0; (site = hr_places_row(&mpi->sites, i)); i++) {
        bool running = site == last && thread->last_state == HR_MPI;
        size_t next_row = profile->mpi_sites.count;
        add_site(site, running ? thread->last_state_s : 0,
                 slept_tick_s * (double)HR_LOAD(site->slept_ticks), profile, thread,
                 seconds_per_tick);
        row_numbers[i] = profile->mpi_sites.count > next_row ? (int32_t)next_row : -1;
        if (site == last) {
            thread->last_call = site->place.kind;
            thread->last_call_module = site->place.module;
            thread->last_call_offset = site->place.offset;
            name_function(profile, site->place.kind);
        }
    }
}

static void collect_thread(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                           struct hr_thread *thread) {
    struct hr_profile *profile = snapshot->profile;
    double seconds_per_tick = snapshot->seconds_per_tick;
    static int32_t row_numbers[HR_MOST_SITES]; /* Snapshots take turns. */
    const struct hr_mpi_thread *mpi = HR_ACQUIRE(slot->record.mpi);
    if (!mpi)
        return;
    /* The thread may be running. Read in this order, each table covers all calls of the one before.
     */
    size_t arrival = profile->arrivals.count, time = profile->mpi_times.count;
    hr_arrivals_collect(&mpi->arrivals, profile, thread->rank, seconds_per_tick);
    hr_times_collect(&mpi->times, profile, thread->rank, seconds_per_tick);
    add_sites(mpi, profile, thread, seconds_per_tick, row_numbers);
    for (; arrival < profile->arrivals.count; arrival++) {
        int32_t *site = &profile->arrivals.rows[arrival].site;
        *site = row_numbers[(size_t)*site / sizeof(struct hr_site)];
    }
    for (; time < profile->mpi_times.count; time++) {
        int32_t *site = &profile->mpi_times.rows[time].site;
        *site = row_numbers[(size_t)*site / sizeof(struct hr_site)];
    }

    size_t peer_count = HR_ACQUIRE(mpi->peer_count);
    for (size_t i = 0; i < peer_count; i++)
        add_peer(&mpi->peers[i], profile, thread->rank);
    if (HR_LOAD(mpi->other_peers.messages))
        add_peer(&mpi->other_peers, profile, thread->rank);
}

static int compare_peers(const void *left, const void *right, void *unused) {
    (void)unused;
    return ((const struct hr_traffic *)left)->peer - ((const struct hr_traffic *)right)->peer;
}

static void sum_traffic_over_threads(struct hr_profile *profile) {
    struct hr_traffic *rows = profile->traffic.rows, *kept = rows;
    profile->out_of_memory |=
        !hr_sort(rows, profile->traffic.count, sizeof *rows, compare_peers, NULL);
    for (size_t i = 1; i < profile->traffic.count; i++) {
        if (rows[i].peer != kept->peer) {
            *++kept = rows[i];
            continue;
        }
        kept->messages += rows[i].messages;
        kept->bytes += rows[i].bytes;
    }
    profile->traffic.count = (size_t)(kept - rows) + 1;
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    struct hr_profile *profile = snapshot->profile;
    struct hr_rank *rank = snapshot->rank;
    if (profile->traffic.count)
        sum_traffic_over_threads(profile);
    hr_communicators_collect(profile, rank->rank);
    rank->has_mpi_times = true;
    rank->late_calls = -1;
    rank->late_s = NAN;
}

static void settle(void) {
    struct hr_mpi_thread *mpi = hr_self ? hr_self->mpi : NULL;
    if (mpi && mpi->poll_loop.is_in_stretch && hr_self->state != HR_MPI)
        hr_end_stretch(hr_self, NULL, hr_now());
    if (mpi && mpi->outstanding.completed)
        hr_settle_requests(mpi);
}

/* The call still counts, with its time so far. */
static void abandon_call(struct hr_record *self, int64_t now) {
    struct hr_site *site = self->state == HR_MPI && self->mpi ? self->mpi->last_site : NULL;
    if (site && hr_clock_runs()) {
        HR_BUMP(site->calls, 1);
        HR_BUMP(site->ticks, hr_max(0, now - self->since));
        HR_STORE(site->longest, hr_max(site->longest, now - self->since));
    }
}

struct hr_probe hr_mpi_probe = {.glance = hr_look_for_long_polls,
                                .settle = settle,
                                .abandon = abandon_call,
                                .collect_thread = collect_thread,
                                .collect_rank = collect_rank};
