#include "postproc/analysis/run/arrivals.h"

#include "postproc/analysis/run/rows.h"
#include "runtime/format/network.h"

#include <math.h>
#include <string.h>

struct member {
    struct hr_rank *rank;
    uint32_t row; /* Among its arrivals. */
    float time_s;
};

/* One collective call, as its members saw it. */
struct meeting {
    uint64_t communicator;
    int64_t sequence;
    /* The first and last to arrive, which spend the longest and shortest time in the call. */
    struct member first, last;
    const char *function;
    int32_t members, seen;
};

struct stratum {
    double calls, time_s;                             /* Of all its calls. */
    double compared, compared_s, compared_transfer_s; /* Of those that all members have kept. */
};

struct hr_meetings {
    GHashTable *by_call;    /* A set of struct meeting. */
    GHashTable *misaligned; /* A set of ids of communicators. */
    GHashTable *strata;     /* Of the rank that was weighed last. */
};

/* No call has this time class, so it stands for all of them. */
enum { ANY_TIME = 0 };

struct hr_mpi_site *hr_site_in(const struct hr_rank_rows *rows, int32_t site) {
    return site >= 0 && (size_t)site < rows->site_count ? &rows->sites[site] : NULL;
}

static guint hash_meeting(const void *key) {
    const struct meeting *meeting = key;
    return (guint)(meeting->communicator + (uint64_t)meeting->sequence);
}

static gboolean is_same_meeting(const void *left, const void *right) {
    const struct meeting *a = left, *b = right;
    return a->communicator == b->communicator && a->sequence == b->sequence;
}

static struct meeting *meeting_of(const struct hr_meetings *meetings,
                                  const struct hr_arrival *arrival) {
    struct meeting key = {.communicator = arrival->communicator, .sequence = arrival->sequence};
    return g_hash_table_lookup(meetings->by_call, &key);
}

/* One rank may call MPI_Allreduce_c where another calls MPI_Allreduce. */
static bool is_same_function(const char *a, const char *b) {
    if (a == b)
        return true;
    size_t length = strlen(a) - (g_str_has_suffix(a, "_c") ? 2 : 0);
    return strncmp(a, b, length) == 0 && (!b[length] || strcmp(b + length, "_c") == 0);
}

static void mark_misaligned(struct hr_meetings *meetings, uint64_t communicator) {
    if (!g_hash_table_contains(meetings->misaligned, &communicator))
        g_hash_table_add(meetings->misaligned, g_memdup2(&communicator, sizeof communicator));
}

static void add_arrival(struct hr_meetings *meetings, const struct hr_arrival *arrival,
                        struct member member, const char *function) {
    struct meeting *meeting = meeting_of(meetings, arrival);
    if (!meeting) {
        meeting = g_new(struct meeting, 1);
        *meeting = (struct meeting){arrival->communicator,
                                    arrival->sequence,
                                    member,
                                    member,
                                    function,
                                    arrival->members,
                                    0};
        g_hash_table_add(meetings->by_call, meeting);
    }
    if (++meeting->seen > arrival->members || arrival->members != meeting->members ||
        !is_same_function(function, meeting->function))
        mark_misaligned(meetings, meeting->communicator);
    if (member.time_s > meeting->first.time_s)
        meeting->first = member;
    if (member.time_s < meeting->last.time_s)
        meeting->last = member;
}

/* Members that are done with a communicator must have counted the same collectives on it. */
static void check_counts(const struct hr_run_model *run, struct hr_meetings *meetings) {
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    HR_SCAN(row, run, communicators) {
        if (row->freed != 1 && !hr_run_rank(run, row->rank)->row->complete)
            continue;
        struct hr_communicator *first = g_hash_table_lookup(firsts, &row->communicator);
        if (!first) {
            first = g_memdup2(row, sizeof *row);
            g_hash_table_insert(firsts, &first->communicator, first);
        }
        if (first->collectives != row->collectives)
            mark_misaligned(meetings, row->communicator);
    }
}

static void add_rank(struct hr_run_model *run, size_t index, struct hr_meetings *meetings) {
    struct hr_rank_rows rows = {.rank = &run->profile.ranks.rows[index]};
    rows.sites = HR_ROWS_OF(run, mpi_sites, &run->ranks[index], &rows.site_count);
    g_autofree struct hr_arrival *arrivals =
        HR_ROWS_OF(run, arrivals, &run->ranks[index], &rows.arrival_count);
    rows.rank->late_s = 0;
    rows.rank->late_calls = 0;
    for (uint32_t i = 0; i < rows.arrival_count; i++) {
        const struct hr_mpi_site *site = hr_site_in(&rows, arrivals[i].site);
        if (site)
            add_arrival(meetings, &arrivals[i], (struct member){rows.rank, i, arrivals[i].time_s},
                        hr_run_mpi_function(run, site->function)->name);
    }
    g_free(rows.sites);
}

struct hr_meetings *hr_compare_arrivals(struct hr_run_model *run) {
    struct hr_meetings *meetings = g_new(struct hr_meetings, 1);
    *meetings =
        (struct hr_meetings){g_hash_table_new_full(hash_meeting, is_same_meeting, g_free, NULL),
                             g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                             g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    check_counts(run, meetings);
    for (size_t i = 0; i < run->rank_count; i++)
        add_rank(run, i, meetings);
    return meetings;
}

void hr_free_arrivals(struct hr_meetings *meetings) {
    g_hash_table_unref(meetings->strata);
    g_hash_table_unref(meetings->misaligned);
    g_hash_table_unref(meetings->by_call);
    g_free(meetings);
}

bool hr_arrivals_are_misaligned(const struct hr_meetings *meetings) {
    return g_hash_table_size(meetings->misaligned) > 0;
}

/* NULL unless every member has kept the call. */
static const struct meeting *whole_meeting(const struct hr_meetings *meetings,
                                           const struct hr_arrival *arrival) {
    const struct meeting *meeting = meeting_of(meetings, arrival);
    bool is_whole = meeting && meeting->seen == arrival->members &&
                    !g_hash_table_contains(meetings->misaligned, &arrival->communicator);
    return is_whole ? meeting : NULL;
}

static struct stratum *stratum_of(const struct hr_meetings *meetings, int32_t site,
                                  uint8_t size_class, uint8_t time_class) {
    void *key = GSIZE_TO_POINTER((size_t)site << 16 | (size_t)size_class << 8 | time_class);
    struct stratum *stratum = g_hash_table_lookup(meetings->strata, key);
    if (!stratum)
        g_hash_table_insert(meetings->strata, key, stratum = g_new0(struct stratum, 1));
    return stratum;
}

static void add_compared(struct stratum *stratum, const struct hr_arrival *arrival,
                         const struct meeting *meeting) {
    stratum->compared++;
    stratum->compared_s += arrival->time_s;
    stratum->compared_transfer_s += meeting->last.time_s;
}

static bool fill_strata(struct hr_meetings *meetings, const struct hr_rank_rows *rows) {
    bool any_compared = false;
    g_hash_table_remove_all(meetings->strata);
    for (size_t i = 0; i < rows->time_count; i++) {
        const struct hr_mpi_time *row = &rows->times[i];
        if (row->route != HR_ROUTE_SYNCHRONISED)
            continue;
        struct stratum *stratum = stratum_of(meetings, row->site, row->size_class, row->time_class);
        stratum->calls += (double)row->calls;
        stratum->time_s += row->time_s;
    }
    for (size_t i = 0; i < rows->arrival_count; i++) {
        const struct hr_arrival *call = &rows->arrivals[i];
        const struct meeting *meeting = whole_meeting(meetings, call);
        if (!meeting)
            continue;
        add_compared(stratum_of(meetings, call->site, call->size_class, call->time_class), call,
                     meeting);
        add_compared(stratum_of(meetings, call->site, call->size_class, ANY_TIME), call, meeting);
        any_compared = true;
    }
    return any_compared;
}

bool hr_weigh_arrivals(struct hr_meetings *meetings, const struct hr_rank_rows *rows) {
    bool any_compared = fill_strata(meetings, rows);
    double late_calls = 0;
    for (size_t i = 0; i < rows->arrival_count; i++) {
        const struct hr_arrival *call = &rows->arrivals[i];
        const struct meeting *meeting = whole_meeting(meetings, call);
        if (!meeting)
            continue;
        const struct stratum *stratum =
            stratum_of(meetings, call->site, call->size_class, call->time_class);
        if (meeting->last.rank == rows->rank && meeting->last.row == i)
            late_calls += stratum->calls / stratum->compared;
        if (meeting->first.rank == rows->rank && meeting->first.row == i && stratum->compared_s > 0)
            meeting->last.rank->late_s +=
                (call->time_s - meeting->last.time_s) * stratum->time_s / stratum->compared_s;
    }
    rows->rank->late_calls = llround(fmin(late_calls, 1e18));
    return any_compared;
}

double hr_compared_transfer_s(const struct hr_meetings *meetings, const struct hr_mpi_time *row,
                              bool *is_traced) {
    const struct stratum *own = stratum_of(meetings, row->site, row->size_class, row->time_class);
    *is_traced = own->compared_s > 0;
    if (*is_traced)
        return row->time_s * own->compared_transfer_s / own->compared_s;
    /* Calls of a rare length get the transfer that is usual for their site and size. */
    const struct stratum *all = stratum_of(meetings, row->site, row->size_class, ANY_TIME);
    if (all->compared == 0)
        return NAN;
    return fmin(row->time_s, (double)row->calls * all->compared_transfer_s / all->compared);
}
