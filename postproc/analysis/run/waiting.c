#include "postproc/analysis/run/waiting.h"

#include "postproc/analysis/run/arrivals.h"
#include "postproc/analysis/run/useful_time.h"
#include "runtime/format/network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HR_OPTION(name, default, help) G_GNUC_UNUSED static const char DEFAULT_##name[] = default;
#include "postproc/analysis/run/rows.h"
#include "runtime/format/options.def"
#undef HR_OPTION

struct model {
    struct hr_run_model *run;
    bool nobody_waits;
    struct hr_network network;
    struct hr_link widest; /* The slower link, if the job uses it. */
    struct hr_meetings *meetings;
    double core_wait_s;  /* The longest of a thread that lacks a core, or 0. */
    double uncompared_s; /* In synchronising collectives that the network model had to split. */
};

static struct hr_network choose_network(struct hr_run_model *run) {
    struct hr_network network;
    const char *recorded = hr_run_setting(run, "HEADROOM_NETWORK");
    const char *own = g_getenv("HEADROOM_NETWORK");
    if (!recorded || !hr_parse_network(recorded, &network))
        hr_parse_network(recorded = DEFAULT_NETWORK, &network);
    g_autofree char *wanted = g_strstrip(g_strdup(own ? own : ""));
    if (!*wanted || strcmp(own, recorded) == 0)
        return network;
    g_autofree char *remark =
        hr_parse_network(wanted, &network)
            ? g_strdup_printf("Split with HEADROOM_NETWORK=%s in place of the run's %s.", wanted,
                              recorded)
            : g_strdup_printf("HEADROOM_NETWORK=%s is ignored: it takes " HR_NETWORK_SYNTAX ".",
                              wanted);
    hr_profile_note(&run->profile, HR_NOTE_EXPLAINS, "network", remark);
    return network;
}

static struct hr_rank_rows fetch_rows(struct hr_run_model *run, size_t index) {
    const struct hr_run_rank *rank = &run->ranks[index];
    struct hr_rank_rows rows = {.rank = &run->profile.ranks.rows[index]};
    rows.sites = HR_ROWS_OF(run, mpi_sites, rank, &rows.site_count);
    rows.times = HR_ROWS_OF(run, mpi_times, rank, &rows.time_count);
    rows.arrivals = HR_ROWS_OF(run, arrivals, rank, &rows.arrival_count);
    rows.traffic = HR_ROWS_OF(run, traffic, rank, &rows.traffic_count);
    rows.phases = HR_ROWS_OF(run, phases, rank, &rows.phase_count);
    return rows;
}

static void free_rows(const struct hr_rank_rows *rows) {
    g_free(rows->sites);
    g_free(rows->times);
    g_free(rows->arrivals);
    g_free(rows->traffic);
    g_free(rows->phases);
}

static struct hr_link link_between(const struct model *model, int32_t rank, int32_t peer) {
    const struct hr_run_rank *other = hr_run_rank(model->run, peer);
    bool is_near = other && other->node == hr_run_rank(model->run, rank)->node;
    return is_near ? model->network.within_node : model->widest;
}

/* The mean over a rank's traffic. Adding 1 gives a peer that it only receives from some weight. */
static struct hr_link link_to_partners(const struct model *model, const struct hr_rank_rows *rows) {
    double messages = 0, latencies_s = 0, bytes = 0, moving_s = 0;
    for (size_t i = 0; i < rows->traffic_count; i++) {
        const struct hr_traffic *pair = &rows->traffic[i];
        struct hr_link link = link_between(model, pair->rank, pair->peer);
        double its_messages = (double)pair->messages + 1, its_bytes = fmax((double)pair->bytes, 1);
        messages += its_messages;
        latencies_s += its_messages * link.latency_s;
        bytes += its_bytes;
        moving_s += its_bytes / link.bytes_per_s;
    }
    return messages > 0 ? (struct hr_link){latencies_s / messages, bytes / moving_s}
                        : model->widest;
}

static double bounded_transfer_s(const struct hr_mpi_time *row, struct hr_link link) {
    return fmin(row->time_s, row->messages * link.latency_s + row->bytes / link.bytes_per_s);
}

/* On a busy node a rank can lose its core in any call, which moves no data. So a measured time is
 * believed only up to about the model's, and for the share that the thread had a core; but no more
 * is taken off than its own and a partner's waits for a core can explain. */
static double without_core_waits_s(const struct model *model, const struct hr_mpi_time *row,
                                   const struct hr_mpi_site *site, double transfer_s) {
    static const double BANDWIDTH_ERROR = 4;
    struct hr_link link = model->widest;
    double messages = fmax(row->messages, (double)row->calls);
    double bytes = row->bytes;
    if (row->route == HR_ROUTE_POSTED && site->calls > 0)
        bytes = fmax(bytes, (double)site->bytes_sent * (double)row->calls / (double)site->calls);
    double latency_s = messages * link.latency_s, moving_s = bytes / link.bytes_per_s;
    const struct hr_run_thread *thread = hr_run_thread(model->run, site->rank, site->thread);
    double believed_s =
        fmin(hr_share_on_core(thread) * transfer_s, latency_s + BANDWIDTH_ERROR * moving_s);
    double unexplained_s = transfer_s * (1 - 2 * model->core_wait_s / thread->state_s[HR_MPI]);
    return fmin(transfer_s, fmax(fmax(believed_s, unexplained_s), latency_s + moving_s));
}

static double synchronised_transfer_s(struct model *model, const struct hr_mpi_time *row) {
    bool is_traced;
    double transfer_s = hr_compared_transfer_s(model->meetings, row, &is_traced);
    if (isnan(transfer_s)) {
        transfer_s = bounded_transfer_s(row, model->widest);
        model->uncompared_s += row->time_s;
    }
    if (!is_traced)
        model->run->untraced_collective_s += row->time_s - transfer_s;
    return transfer_s;
}

static double transfer_s_of(struct model *model, const struct hr_mpi_time *row,
                            struct hr_link partners) {
    switch (model->nobody_waits ? HR_ROUTE_POSTED : row->route) {
    case HR_ROUTE_POSTED:
        return row->time_s;
    case HR_ROUTE_PEER:
        return bounded_transfer_s(row, link_between(model, row->rank, row->peer));
    case HR_ROUTE_PARTNERS:
        return bounded_transfer_s(row, partners);
    case HR_ROUTE_SYNCHRONISED:
        return synchronised_transfer_s(model, row);
    default:
        return bounded_transfer_s(row, model->widest);
    }
}

static int compare_peer(const void *peer, const void *pair) {
    return *(const int32_t *)peer - ((const struct hr_traffic *)pair)->peer;
}

static void blame_peer(const struct hr_rank_rows *rows, const struct hr_mpi_time *row,
                       double waited_s) {
    if (!rows->traffic || row->peer == row->rank || (row->peer < 0 && row->route != HR_ROUTE_PEER))
        return;
    struct hr_traffic *pair =
        bsearch(&row->peer, rows->traffic, rows->traffic_count, sizeof *pair, compare_peer);
    if (pair)
        pair->waited_s += waited_s;
}

/* Rows that overflowed do not say in which phases they were. */
static void add_to_phases(double by_bit[HR_PHASE_BITS], const struct hr_mpi_time *row,
                          double transfer_s) {
    bool is_known = row->route != HR_ROUTE_OVERFLOW;
    for (uint64_t left = is_known ? row->phases : UINT64_MAX; left; left &= left - 1)
        by_bit[__builtin_ctzll(left)] += is_known ? transfer_s : NAN;
}

static bool is_collective(const struct hr_run_model *run, const struct hr_mpi_site *site) {
    const struct hr_mpi_function *function = hr_run_mpi_function(run, site->function);
    return function && strcmp(function->kind, "collective") == 0;
}

/* Returns whether the rank made synchronising collectives. */
static bool split_times(struct model *model, const struct hr_rank_rows *rows) {
    size_t threads = hr_run_rank(model->run, rows->rank->rank)->thread_count;
    g_autofree double *phase_s = rows->phases ? g_new0(double, threads *HR_PHASE_BITS) : NULL;
    struct hr_link partners = link_to_partners(model, rows);
    bool synchronises = false;
    for (size_t i = 0; i < rows->site_count; i++)
        rows->sites[i].transfer_s = 0;
    for (size_t i = 0; i < rows->traffic_count; i++)
        rows->traffic[i].waited_s = 0;
    for (size_t i = 0; i < rows->time_count; i++) {
        const struct hr_mpi_time *row = &rows->times[i];
        struct hr_mpi_site *site = hr_site_in(rows, row->site);
        if (!site)
            continue;
        double transfer_s = transfer_s_of(model, row, partners);
        if (model->core_wait_s > 0 && !model->nobody_waits &&
            (row->route == HR_ROUTE_POSTED || row->route == HR_ROUTE_SYNCHRONISED))
            transfer_s = without_core_waits_s(model, row, site, transfer_s);
        site->transfer_s += transfer_s;
        blame_peer(rows, row, row->time_s - transfer_s);
        if (row->route != HR_ROUTE_SYNCHRONISED && is_collective(model->run, site))
            model->run->untraced_collective_s += row->time_s - transfer_s;
        if (phase_s)
            add_to_phases(phase_s + (size_t)site->thread * HR_PHASE_BITS, row, transfer_s);
        synchronises |= row->route == HR_ROUTE_SYNCHRONISED;
    }
    for (size_t i = 0; phase_s && i < rows->phase_count; i++) {
        struct hr_phase *phase = &rows->phases[i];
        if (phase->bit >= 0 && phase->bit < HR_PHASE_BITS)
            phase->transfer_s = phase_s[phase->thread * HR_PHASE_BITS + phase->bit];
    }
    return synchronises;
}

/* A rank has a row for each peer that it received from, in case it waited. */
static void drop_empty_traffic(struct hr_rank_rows *rows) {
    size_t kept = 0;
    for (size_t i = 0; i < rows->traffic_count; i++)
        if (rows->traffic[i].messages || rows->traffic[i].waited_s != 0)
            rows->traffic[kept++] = rows->traffic[i];
    rows->traffic_count = kept;
}

static void note_uncompared(const struct model *model) {
    static const double NOTICEABLE = 0.005;
    struct hr_run_model *run = model->run;
    const char *why = "a member did not measure the same calls, or they were on an "
                      "intercommunicator or one whose making Headroom did not see";
    if (hr_arrivals_are_misaligned(model->meetings))
        why = "the members of a communicator did not count the same calls on it";
    else if (model->uncompared_s <= NOTICEABLE * run->elapsed_s * (double)run->rank_count)
        return;
    else if (run->lacks_ranks)
        why = "some ranks are missing from the profile";
    g_autofree char *text =
        g_strdup_printf("Some collectives could not be compared between ranks, since %s. Their "
                        "transfer is bounded by HEADROOM_NETWORK, and who came last is unknown.",
                        why);
    hr_profile_note(&run->profile, HR_NOTE_EXPLAINS, "waits", text);
}

bool hr_rank_is_alone(const struct hr_run_model *run) {
    if (run->info->ranks != 1)
        return false;
    bool is_alone = true;
    HR_EACH(function, &run->profile, mpi_functions)
        is_alone &= !g_regex_match_simple("^MPI_Comm_(spawn|connect|accept|join|disconnect)",
                                          function->name, 0, 0);
    HR_SCAN(pair, run, traffic)
        is_alone &= pair->peer >= 0;
    HR_SCAN(row, run, mpi_times)
        is_alone &=
            row->route != HR_ROUTE_SYNCHRONISED && (row->route != HR_ROUTE_PEER || row->peer >= 0);
    return is_alone;
}

/* A thread that has MPI to itself has nobody to wait for, unless its requests are for files. */
static bool can_wait(const struct hr_run_model *run) {
    if (!hr_rank_is_alone(run))
        return true;
    int32_t caller = -1;
    HR_SCAN(site, run, mpi_sites) {
        caller = caller < 0 ? site->thread : caller;
        if (site->thread != caller ||
            g_str_has_prefix(hr_run_mpi_function(run, site->function)->name, "MPI_File_i"))
            return true;
    }
    return false;
}

static void take_all_for_transfer(const struct hr_run_model *run, void *row,
                                  const void *context G_GNUC_UNUSED) {
    struct hr_mpi_site *site = row;
    if (strcmp(hr_run_mpi_function(run, site->function)->kind, "io") != 0)
        site->transfer_s = site->time_s;
}

static void split_all_ranks(struct hr_run_model *run, bool nobody_waits) {
    struct model model = {.run = run,
                          .nobody_waits = nobody_waits,
                          .network = choose_network(run),
                          .meetings = hr_compare_arrivals(run)};
    for (size_t i = 0; run->timed && i < run->thread_count; i++)
        if (hr_lacks_core(&run->threads[i]))
            model.core_wait_s = fmax(model.core_wait_s, hr_core_wait_s(&run->threads[i]));
    model.widest = run->hosts->len > 1 ? model.network.between_nodes : model.network.within_node;
    hr_packed *sites = hr_packed_new(sizeof(struct hr_mpi_site));
    hr_packed *traffic = hr_packed_new(sizeof(struct hr_traffic));
    hr_packed *phases = hr_packed_new(sizeof(struct hr_phase));
    for (size_t i = 0; i < run->rank_count; i++) {
        struct hr_rank_rows rows = fetch_rows(run, i);
        bool any_compared = hr_weigh_arrivals(model.meetings, &rows);
        if (split_times(&model, &rows) && !any_compared)
            rows.rank->late_s = NAN;
        drop_empty_traffic(&rows);
        hr_packed_add(sites, i, rows.sites, rows.site_count);
        hr_packed_add(traffic, i, rows.traffic, rows.traffic_count);
        hr_packed_add(phases, i, rows.phases, rows.phase_count);
        free_rows(&rows);
    }
    hr_replace_rows(run, HR_TABLE_mpi_sites, sites);
    hr_replace_rows(run, HR_TABLE_traffic, traffic);
    hr_replace_rows(run, HR_TABLE_phases, phases);
    note_uncompared(&model);
    hr_free_arrivals(model.meetings);
}

void hr_derive_waits(struct hr_run_model *run) {
    HR_EACH(rank, &run->profile, ranks)
        run->derives_waits |= rank->has_mpi_times == 1;
    bool nobody_waits = !can_wait(run);
    if (run->derives_waits)
        split_all_ranks(run, nobody_waits);
    if (nobody_waits)
        hr_edit_rows(run, HR_TABLE_mpi_sites, take_all_for_transfer, NULL);
    /* They are the largest tables, and only hr_rank_is_alone reads one of them again. */
    g_clear_pointer(&run->streamed[HR_TABLE_arrivals], hr_packed_unref);
    if (run->info->ranks > 1)
        g_clear_pointer(&run->streamed[HR_TABLE_mpi_times], hr_packed_unref);
}
