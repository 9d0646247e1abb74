#include "postproc/analysis/machine/misplacement.h"

#include "postproc/util/words.h"

#include <math.h>

/* Load is the share of the run in which threads ran or wanted to, so one busy thread gives 1. */
static const double CROWDED_LOAD = 1.15, IDLE_LOAD = 0.1;
/* Smaller shares of a thread's time say nothing about where it belongs, or what held it up. */
static const double RESIDENT_SHARE = 0.25, TELLING_SHARE = 0.1;
/* With fewer samples than this, a thread's PUs are chance. */
static const double MIN_SAMPLED_S = 0.02;

static const struct {
    const char *key, *title, *advice;
} wording[HR_MISPLACEMENT_COUNT] = {
    [HR_SHARED_CORE] =
        {"shared_core", "Threads share a core while others are free",
         "Give each rank a core for every thread (srun --cpus-per-task=N, or mpirun --map-by "
         "slot:PE=N), and set OMP_PLACES=cores OMP_PROC_BIND=close."},
    [HR_OVERSUBSCRIBED] =
        {"oversubscribed", "There are more busy threads than cores",
         "Lower OMP_NUM_THREADS or the number of ranks, or ask for more cores (srun "
         "--cpus-per-task=N)."},
    [HR_DISPLACED] = {"displaced", "Threads had to wait for their core",
                      "Look for other processes on the node or a CPU quota, and ask for whole "
                      "nodes (sbatch --exclusive)."},
    [HR_UNBOUND] = {"unbound", "Threads are not bound to a core",
                    "Bind ranks (srun --cpu-bind=cores, or mpirun --map-by slot:PE=N --bind-to "
                    "core), and set OMP_PLACES=cores OMP_PROC_BIND=close."},
    [HR_SPANS_NUMA] = {"spans_numa", "A rank spans NUMA domains",
                       "Run one rank in each NUMA domain (mpirun --map-by numa:PE=N), or bind "
                       "the threads and let each be the first to touch its own data."},
};

struct crowd {
    const struct hr_topology_pu *pu; /* NULL for none. */
    double load;
};

/* The threads that have one kind of problem, and the one that lost most to it. */
struct affected {
    size_t threads;
    const struct hr_thread_placement *worst;
    const struct hr_node_placement *node;
    struct crowd crowd; /* Where the worst one met another. */
};

/* One node's load, by the index of each PU and core in its topology. */
struct load {
    double *pus, *cores;
};

/* Without the part while it spun in wait for a dead rank. */
static double runnable_s(const struct hr_thread_placement *thread) {
    const struct hr_thread *row = thread->thread->row;
    double spun_s = thread->thread->rank->aftermath_s;
    return row->runnable_s *
           (spun_s > 0 ? fmax(1 - spun_s / (row->cpu_s + row->runnable_s), 0) : 1);
}

static double demand(const struct hr_thread_placement *placed) {
    const struct hr_run_thread *thread = placed->thread;
    double wanted_s = thread->row->cpu_s + thread->row->runnable_s;
    return fmin(1, (isnan(wanted_s) ? placed->cpu_s : wanted_s) /
                       (thread->rank->span_s + thread->rank->aftermath_s));
}

static void add_affected(struct affected *affected, const struct hr_node_placement *node,
                         const struct hr_thread_placement *thread, struct crowd crowd) {
    if (!affected->worst || runnable_s(thread) > runnable_s(affected->worst))
        *affected = (struct affected){affected->threads, thread, node, crowd};
    affected->threads++;
}

static void measure_load(struct hr_node_placement *node, const struct load *load) {
    const struct hr_topology *topology = node->topology;
    for (unsigned i = 0; i < node->threads->len; i++) {
        const struct hr_thread_placement *thread = node->threads->pdata[i];
        for (const struct hr_pu_time *pu_time = thread->pu_times;
             pu_time < thread->pu_times + thread->pu_time_count; pu_time++)
            if (pu_time->pu) {
                double part = demand(thread) * pu_time->cpu_s / thread->cpu_s;
                load->pus[pu_time->pu - topology->pus] += part;
                load->cores[pu_time->pu->core] += part;
            }
    }
    node->cores_used = node->cores_free = 0;
    for (int core = 0; core < topology->counts[HR_LEVEL_CORE]; core++)
        node->cores_used += load->cores[core] >= IDLE_LOAD;
    for (int pu = 0, counted = -1; pu < topology->counts[HR_LEVEL_PU]; pu++) {
        int core = topology->pus[pu].core;
        if (core != counted && (!node->allowed || node->allowed->has[pu])) {
            node->cores_free += load->cores[core] < IDLE_LOAD;
            counted = core;
        }
    }
}

/* Two threads on the two PUs of a core are as meant once no core is free. */
static struct crowd crowd_around(const struct hr_node_placement *node, const struct load *load,
                                 const struct hr_thread_placement *thread) {
    struct crowd worst = {0};
    double crowded_s = 0;
    for (size_t i = 0; i < thread->pu_time_count && thread->pu_times[i].pu; i++) {
        const struct hr_topology_pu *pu = thread->pu_times[i].pu;
        double there =
            node->cores_free ? load->cores[pu->core] : load->pus[pu - node->topology->pus];
        if (there <= CROWDED_LOAD)
            continue;
        crowded_s += thread->pu_times[i].cpu_s;
        if (there > worst.load)
            worst = (struct crowd){pu, there};
    }
    return crowded_s >= RESIDENT_SHARE * thread->cpu_s ? worst : (struct crowd){0};
}

static void judge_sharing(struct hr_node_placement *node, struct affected *affected) {
    const int *counts = node->topology->counts;
    double *loads = g_new0(double, counts[HR_LEVEL_PU] + counts[HR_LEVEL_CORE]);
    struct load load = {loads, loads + counts[HR_LEVEL_PU]};
    measure_load(node, &load);
    for (unsigned i = 0; i < node->threads->len; i++) {
        const struct hr_thread_placement *thread = node->threads->pdata[i];
        if (!thread->thread->counted || thread->cpu_s < MIN_SAMPLED_S)
            continue;
        struct crowd crowd = crowd_around(node, &load, thread);
        if (crowd.pu)
            add_affected(&affected[node->cores_free ? HR_SHARED_CORE : HR_OVERSUBSCRIBED], node,
                         thread, crowd);
        else if (runnable_s(thread) > TELLING_SHARE * thread->thread->rank->span_s)
            add_affected(&affected[HR_DISPLACED], node, thread, crowd);
    }
    g_free(loads);
}

/* The share of a rank's time outside the NUMA domain that had most of it. */
static double share_in_other_domains(const struct hr_thread_placement *threads, size_t count) {
    g_autoptr(GHashTable) domains = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double total_s = 0, most_s = 0;
    for (const struct hr_thread_placement *thread = threads; thread < threads + count; thread++)
        for (size_t i = 0;
             thread->thread->counted && i < thread->pu_time_count && thread->pu_times[i].pu; i++) {
            void *domain = GINT_TO_POINTER(thread->pu_times[i].pu->index[HR_LEVEL_NUMA]);
            double *seconds = g_hash_table_lookup(domains, domain);
            if (!seconds)
                g_hash_table_insert(domains, domain, seconds = g_new0(double, 1));
            total_s += thread->pu_times[i].cpu_s;
            *seconds += thread->pu_times[i].cpu_s;
            most_s = fmax(most_s, *seconds);
        }
    return total_s >= MIN_SAMPLED_S ? 1 - most_s / total_s : 0;
}

static void judge_binding(const struct hr_node_placement *node, struct affected *affected) {
    bool rank_spans = false;
    for (unsigned i = 0; i < node->threads->len; i++) {
        const struct hr_thread_placement *thread = node->threads->pdata[i];
        if (thread->thread->row->thread == 0)
            rank_spans =
                node->topology->counts[HR_LEVEL_NUMA] > 1 &&
                share_in_other_domains(thread, thread->thread->rank->thread_count) >= TELLING_SHARE;
        if (!thread->thread->counted)
            continue;
        if (thread->binding && thread->binding->counts[HR_LEVEL_CORE] > 1)
            add_affected(&affected[HR_UNBOUND], node, thread, (struct crowd){0});
        if (rank_spans)
            add_affected(&affected[HR_SPANS_NUMA], node, thread, (struct crowd){0});
    }
}

static void describe_example(GString *text, enum hr_misplacement_kind kind,
                             const struct affected *affected) {
    const struct hr_thread_placement *worst = affected->worst;
    const struct hr_node_placement *node = affected->node;
    const struct hr_thread *row = worst->thread->row;
    int cores = node->topology->counts[HR_LEVEL_CORE];
    int allowed = node->allowed ? node->allowed->counts[HR_LEVEL_CORE] : cores;
    if (kind == HR_SPANS_NUMA) {
        double share =
            share_in_other_domains(worst - row->thread, worst->thread->rank->thread_count);
        g_string_append_printf(text,
                               "Rank %d on %s spent %s of its time outside its main NUMA "
                               "domain. CPU time does not show what remote memory costs.",
                               row->rank, node->host, hr_show(HR_KIND_SHARE, share).text);
        return;
    }
    g_string_append_printf(text, "Thread %d of rank %d on %s ", row->thread, row->rank, node->host);
    if (kind == HR_SHARED_CORE)
        g_string_append_printf(text, "shared core %d, with %s free.",
                               affected->crowd.pu->index[HR_LEVEL_CORE],
                               hr_show_count(node->cores_free, "core").text);
    else if (kind == HR_OVERSUBSCRIBED)
        g_string_append_printf(text, "shared core %d. The job may use %d of that node's %s.",
                               affected->crowd.pu->index[HR_LEVEL_CORE], allowed,
                               hr_show_count(cores, "core").text);
    else if (kind == HR_DISPLACED)
        g_string_append(text, "was kept from its PU, though the job did not fill it.");
    else
        g_string_append_printf(text, "may run on any of %s (PUs %s).",
                               hr_show_count(worst->binding->counts[HR_LEVEL_CORE], "core").text,
                               row->binding);
    if (kind == HR_UNBOUND && row->migrations >= 0)
        g_string_append_printf(text, " It moved %s.", hr_show_count(row->migrations, "time").text);
}

/* How much slower a node's threads would still be if they were spread over all its cores. */
static double slowdown_when_spread(const struct hr_node_placement *node) {
    double load = 0;
    for (unsigned i = 0; i < node->threads->len; i++)
        load += demand(node->threads->pdata[i]);
    return fmax(1, load / (node->cores_used + node->cores_free));
}

static struct hr_misplacement describe(const struct hr_run_model *run,
                                       enum hr_misplacement_kind kind,
                                       const struct affected *affected) {
    double span_s = affected->worst->thread->rank->span_s;
    double cost_s = kind <= HR_DISPLACED && run->timed ? runnable_s(affected->worst) : NAN;
    GString *text = g_string_new("");
    g_string_append_printf(text, "This affects %s of %s. ",
                           hr_show(HR_KIND_COUNT, (double)affected->threads).text,
                           hr_show_count(run->counted_threads, "thread").text);
    describe_example(text, kind, affected);
    /* On the two PUs of one core both threads run, only more slowly. */
    if (kind == HR_SHARED_CORE && cost_s < 0.01 * span_s) {
        cost_s = NAN;
        g_string_append(text, " CPU time does not show what sharing its hardware threads costs.");
    } else if (!isnan(cost_s)) {
        g_string_append_printf(text, " It was ready but not running for %s, %s of the run.",
                               hr_show(HR_KIND_SECONDS, cost_s).text,
                               hr_show(HR_KIND_SHARE, cost_s / span_s).text);
    }
    double speedup = cost_s < span_s ? span_s / (span_s - cost_s) : NAN;
    if (affected->crowd.pu && speedup > affected->crowd.load) /* The rest was other processes. */
        speedup = affected->crowd.load;
    if (kind == HR_SHARED_CORE && !isnan(speedup))
        speedup = fmax(1, speedup / slowdown_when_spread(affected->node));
    return (struct hr_misplacement){.kind = kind,
                                    .key = wording[kind].key,
                                    .title = wording[kind].title,
                                    .advice = wording[kind].advice,
                                    .evidence = g_string_free(text, false),
                                    .threads = affected->threads,
                                    .cost_s = cost_s,
                                    .speedup = speedup};
}

void hr_judge_placement(const struct hr_run_model *run, struct hr_placement *placement) {
    struct affected affected[HR_MISPLACEMENT_COUNT] = {{0}};
    for (size_t i = 0; i < placement->node_count; i++) {
        struct hr_node_placement *node = &placement->nodes[i];
        if (!node->topology || node->topology->counts[HR_LEVEL_PU] == 0)
            continue;
        judge_binding(node, affected);
        if (node->cpu_s <= 0)
            continue;
        judge_sharing(node, affected);
        placement->cores_used += node->cores_used;
        placement->cores_free += node->cores_free;
    }
    for (int kind = 0; kind < HR_MISPLACEMENT_COUNT; kind++)
        if (affected[kind].worst)
            placement->problems[placement->problem_count++] = describe(run, kind, &affected[kind]);
}
