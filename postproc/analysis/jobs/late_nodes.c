/* A program's own imbalance makes the node at some place in its jobs late, often the first, and a
 * scheduler gives the same nodes the same places. So each node is compared with how other nodes
 * did in the same role: the same place in a run of the same program on as many nodes. */
#include "postproc/analysis/jobs/late_nodes.h"

#include "postproc/analysis/run/groups.h"
#include "runtime/format/profile.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Of the run: how much longer than the others' median a late node works. */
static const double LATE = 0.05;
/* The chance that any of the sound nodes is accused. */
static const double FALSE_ALARMS = 0.01;
/* How often the ends of a job are taken to be late until other nodes show otherwise. */
static const double FIRST_IS_LATE = 0.9, LAST_IS_LATE = 0.5;
enum { LEAST_LATE_RUNS = 3 };

struct node {
    struct hr_group_key key;
    struct hr_node_record record;
    double trials, late_trials, expected_trials;
};

struct role {
    struct hr_group_key key;
    double prior;             /* The chance of being late in it, before any node was seen there. */
    double nodes, late_nodes; /* A node counts with the share of its runs in which it was late. */
};

/* One node in one role. */
struct casting {
    struct hr_group_key key;
    struct node *node;
    struct role *role;
    double runs, late_runs;
    double teams; /* The different teams that it was in. */
};

/* One user's program on one set of nodes. */
struct team {
    struct hr_group_key key;
    bool was_seen;
};

struct tally {
    struct hr_groups *nodes, *roles, *castings, *teams;
};

static uint64_t id_of(const void *pointer) { return (uintptr_t)pointer; }

/* From all times in order. */
static double median_of_others(const double *sorted_s, size_t count, double own_s) {
    size_t low = (count - 2) / 2, high = (count - 1) / 2;
    return (sorted_s[low + (sorted_s[low] >= own_s)] + sorted_s[high + (sorted_s[high] >= own_s)]) /
           2;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void add_run(struct tally *tally, const struct hr_job *job) {
    size_t count = job->node_count;
    g_autofree double *sorted_s = g_new(double, count);
    g_autofree double *leads = g_new(double, count);
    uint64_t team = hr_hash(HR_HASH_START, job->is.user, strlen(job->is.user) + 1);
    for (size_t i = 0; i < count; i++) {
        sorted_s[i] = job->nodes[i].work_s;
        team = hr_hash(team, job->nodes[i].host, strlen(job->nodes[i].host) + 1);
    }
    qsort(sorted_s, count, sizeof *sorted_s, ascending);
    double late_share = 0;
    for (size_t i = 0; i < count; i++) {
        double own_s = job->nodes[i].work_s;
        leads[i] = (own_s - median_of_others(sorted_s, count, own_s)) / job->has.elapsed_s;
        late_share += (leads[i] >= LATE) / (double)count;
    }
    struct team *same_team =
        hr_group_row(tally->teams, (struct hr_group_key){id_of(job->is.program), team,
                                                         (int64_t)id_of(job->is.cluster)});
    for (size_t i = 0; i < count; i++) {
        struct node *node =
            hr_group_row(tally->nodes, (struct hr_group_key){id_of(job->is.cluster),
                                                             id_of(job->nodes[i].host), 0});
        struct role *role = hr_group_row(
            tally->roles, (struct hr_group_key){id_of(job->is.program), count, (int64_t)i});
        struct casting *casting =
            hr_group_row(tally->castings, (struct hr_group_key){id_of(node), id_of(role), 0});
        double by_place = i == 0           ? FIRST_IS_LATE
                          : i + 1 == count ? LAST_IS_LATE
                                           : 1 / (double)count;
        role->prior = fmax(role->prior, fmax(by_place, late_share));
        bool is_late = leads[i] >= LATE;
        casting->node = node;
        casting->role = role;
        casting->runs++;
        casting->late_runs += is_late;
        casting->teams += !same_team->was_seen;
        node->record.cluster = job->is.cluster;
        node->record.host = job->nodes[i].host;
        node->record.runs++;
        node->record.late_runs += is_late;
        node->record.delay += is_late ? leads[i] : 0;
    }
    same_team->was_seen = true;
}

/* A user's repeats on the same nodes may be of one input, even under other command lines as in a
 * chain of restarts, and are one trial. Nor can a node give more trials in a role than there are
 * others to compare it with. */
static void add_trials(const struct casting *casting) {
    const struct role *role = casting->role;
    double late = casting->late_runs / casting->runs, others = role->nodes - 1;
    double expected = (fmax(role->late_nodes - late, 0) + role->prior) / (others + 1);
    double trials = fmin(casting->teams, fmax(others, 1));
    casting->node->trials += trials;
    casting->node->late_trials += trials * late;
    casting->node->expected_trials += trials * expected;
    casting->node->record.expected_runs += casting->runs * expected;
}

/* Trials with unequal chances scatter less than a binomial with their mean, so this errs safely. */
static double chance_of(const struct node *node) {
    double late = floor(node->late_trials + 1e-9);
    if (late < node->expected_trials + 1)
        return 1;
    return gsl_cdf_binomial_Q((unsigned)late - 1, node->expected_trials / node->trials,
                              (unsigned)node->trials);
}

static int most_suspect_first(const void *left, const void *right) {
    const struct hr_node_record *a = left, *b = right;
    double first = (double)a->late_runs - a->expected_runs;
    double second = (double)b->late_runs - b->expected_runs;
    if (a->is_suspect != b->is_suspect)
        return b->is_suspect - a->is_suspect;
    return first != second ? (first < second) - (first > second) : strcmp(a->host, b->host);
}

GArray *hr_judge_nodes(const GPtrArray *jobs) {
    g_autoptr(hr_groups) nodes = hr_groups_new(sizeof(struct node));
    g_autoptr(hr_groups) roles = hr_groups_new(sizeof(struct role));
    g_autoptr(hr_groups) castings = hr_groups_new(sizeof(struct casting));
    g_autoptr(hr_groups) teams = hr_groups_new(sizeof(struct team));
    struct tally tally = {nodes, roles, castings, teams};
    for (guint i = 0; i < jobs->len; i++)
        if (((struct hr_job *)jobs->pdata[i])->node_count > 1)
            add_run(&tally, jobs->pdata[i]);
    for (guint i = 0; i < castings->rows->len; i++) {
        struct casting *casting = castings->rows->pdata[i];
        casting->role->nodes++;
        casting->role->late_nodes += casting->late_runs / casting->runs;
    }
    for (guint i = 0; i < castings->rows->len; i++)
        add_trials(castings->rows->pdata[i]);

    GArray *records = g_array_new(FALSE, FALSE, sizeof(struct hr_node_record));
    for (guint i = 0; i < nodes->rows->len; i++) {
        const struct node *node = nodes->rows->pdata[i];
        struct hr_node_record record = node->record;
        record.delay = record.late_runs ? record.delay / (double)record.late_runs : NAN;
        record.is_suspect = record.late_runs >= LEAST_LATE_RUNS &&
                            chance_of(node) * nodes->rows->len < FALSE_ALARMS;
        g_array_append_val(records, record);
    }
    g_array_sort(records, most_suspect_first);
    return records;
}
