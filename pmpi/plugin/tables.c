#include "pmpi/plugin/tables.h"

#include "pmpi/plugin/communicators.h"

#include <math.h>
#include <stdlib.h>

static const struct hr_mpi_function functions[] = {
#define HR_MPI_FUNCTION(id, name, kind) {id, "MPI_" #name, kind},
#include "mpi_functions.def"
#undef HR_MPI_FUNCTION
};

static void name_function(struct hr_profile *profile, int function) {
    struct hr_mpi_function *row = HR_ADD(profile, mpi_functions);
    if (row)
        *row = functions[function];
}

/* `running_s` is the time so far in a call that has not returned. */
static void add_site(const struct hr_site *site, double running_s, struct hr_profile *profile,
                     const struct hr_thread *thread, double seconds_per_tick) {
    int64_t calls = HR_LOAD(site->calls) + (running_s > 0), ticks = HR_LOAD(site->ticks);
    struct hr_mpi_site *row = calls ? HR_ADD(profile, mpi_sites) : NULL;
    if (!row)
        return;
    int64_t transfer = HR_LOAD(site->transfer) + HR_LOAD(site->transfer_correction);
    *row =
        (struct hr_mpi_site){.rank = thread->rank,
                             .thread = thread->thread,
                             .function = site->place.kind,
                             .module = site->place.module,
                             .offset = site->place.offset,
                             .calls = calls,
                             .time_s = seconds_per_tick * (double)ticks + running_s,
                             .transfer_s = seconds_per_tick * (double)hr_clamp(transfer, 0, ticks),
                             .bytes_sent = HR_LOAD(site->bytes_sent),
                             .bytes_read = HR_LOAD(site->bytes_read)};
    for (int bin = 0; bin < HR_SIZE_BINS; bin++)
        row->sizes[bin] = HR_LOAD(site->sizes[bin]);
    name_function(profile, row->function);
}

static void add_peer(const struct hr_peer *peer, struct hr_profile *profile, int rank,
                     double seconds_per_tick) {
    struct hr_traffic traffic = {rank, peer->key - 2, HR_LOAD(peer->messages), HR_LOAD(peer->bytes),
                                 seconds_per_tick * (double)HR_LOAD(peer->waited)};
    struct hr_traffic *row =
        traffic.messages || traffic.waited_s > 0 ? HR_ADD(profile, traffic) : NULL;
    if (row)
        *row = traffic;
}

static void collect_thread(const struct hr_record *record, struct hr_profile *profile,
                           struct hr_thread *thread, double seconds_per_tick) {
    const struct hr_mpi_thread *mpi = HR_ACQUIRE(record->mpi);
    if (!mpi)
        return;
    const struct hr_site *site, *last = HR_LOAD(mpi->last_site);
    for (size_t i = 0; (site = hr_places_row(&mpi->sites, i)); i++) {
        bool running = site == last && thread->last_state == HR_MPI;
        add_site(site, running ? thread->last_state_s : 0, profile, thread, seconds_per_tick);
        if (site == last) {
            thread->last_call = site->place.kind;
            thread->last_call_module = site->place.module;
            thread->last_call_offset = site->place.offset;
            name_function(profile, site->place.kind);
        }
    }
    size_t peer_count = HR_ACQUIRE(mpi->peer_count);
    for (size_t i = 0; i < peer_count; i++)
        add_peer(&mpi->peers[i], profile, thread->rank, seconds_per_tick);
    add_peer(&mpi->other_peers, profile, thread->rank, seconds_per_tick);

    struct hr_rank *rank = profile->ranks.rows;
    rank->late_calls += HR_LOAD(mpi->late_calls);
    rank->late_s = fmax(rank->late_s, 0) + seconds_per_tick * (double)HR_LOAD(mpi->late_ticks);
}

static int compare_peers(const void *left, const void *right) {
    return ((const struct hr_traffic *)left)->peer - ((const struct hr_traffic *)right)->peer;
}

static void sum_traffic_over_threads(struct hr_profile *profile) {
    struct hr_traffic *rows = profile->traffic.rows, *kept = rows;
    qsort(rows, profile->traffic.count, sizeof *rows, compare_peers);
    for (size_t i = 1; i < profile->traffic.count; i++) {
        if (rows[i].peer != kept->peer) {
            *++kept = rows[i];
            continue;
        }
        kept->messages += rows[i].messages;
        kept->bytes += rows[i].bytes;
        kept->waited_s += rows[i].waited_s;
    }
    profile->traffic.count = (size_t)(kept - rows) + 1;
}

static void collect_rank(struct hr_profile *profile, struct hr_rank *rank,
                         double seconds_per_tick) {
    (void)seconds_per_tick;
    if (profile->traffic.count)
        sum_traffic_over_threads(profile);
    rank->late_s = NAN;
}

const struct hr_part hr_mpi_tables = {.collect_thread = collect_thread,
                                      .collect_rank = collect_rank};
