#include "postproc/analysis/machine/misplacement.h"

#include "postproc/analysis/run/useful_time.h"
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
    [HR_DISPLACED] = {"displaced", "Other processes kept threads from their cores",
                      "See what else runs on the node (top), and ask for whole nodes (sbatch "
                      "--exclusive). Fewer threads would not give those cores back."},
    [HR_CROWDED_OUT] = {"displaced", "Child processes or other jobs kept threads from their cores",
                        "Children inherit their rank's binding, so ask for cores for them too "
                        "(srun --cpus-per-task=N). If they have those, see what else runs on the "
                        "node (top)."},
    [HR_THROTTLED] = {"cpu_quota", "A CPU quota held the job back",
                      "Raise the limit of the container or service (docker run --cpus, CPUQuota=), "
                      "or run no more busy threads than it allows."},
    [HR_UNBOUND] = {"unbound", "Threads are not bound to a core",
                    "Bind ranks (srun --cpu-bind=cores, or mpirun --map-by slot:PE=N --bind-to "
                    "core), and set OMP_PLACES=cores OMP_PROC_BIND=close."},
    [HR_SPANS_NUMA] =
        {"spans_numa", "A rank spans NUMA domains",
         "Run one rank in each NUMA domain (mpirun --map-by numa:PE=N), or bind "
         "the threads (OMP_PROC_BIND=close) and initialise each array in a parallel loop like the "
         "one that uses it, so that it lies in their part of the memory."},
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
    double *bound; /* On each PU, if every thread were spread evenly over those that it may use. */
    double *used;  /* The share of the run in which the job really had the PU. */
    double per_pu; /* If all threads were spread over all PUs that the job may use. */
};

static double runnable_s(const struct hr_thread_placement *thread) {
    return hr_core_wait_s(thread->thread);
}

static double demand(const struct hr_thread_placement *placed) {
    const struct hr_run_thread *thread = placed->thread;
    double wanted_s = hr_row_of(thread).cpu_s + hr_row_of(thread).runnable_s;
    return fmin(1, (isnan(wanted_s) ? placed->cpu_s : wanted_s) /
                       (thread->rank->span_s + thread->rank->aftermath_s));
}

static void add_affected(struct affected *affected, const struct hr_node_placement *node,
                         const struct hr_thread_placement *thread, struct crowd crowd) {
    if (!affected->worst || runnable_s(thread) > runnable_s(affected->worst))
        *affected = (struct affected){affected->threads, thread, node, crowd};
    affected->threads++;
}

static void spread_over_binding(const struct hr_topology *topology,
                                const struct hr_thread_placement *thread, const struct load *load) {
    for (int pu = 0; thread->binding && pu < topology->counts[HR_LEVEL_PU]; pu++)
        if (thread->binding->has[pu])
            load->bound[pu] += demand(thread) / thread->binding->counts[HR_LEVEL_PU];
}

static void measure_load(struct hr_node_placement *node, struct load *load) {
    const struct hr_topology *topology = node->topology;
    int allowed = (node->allowed ? node->allowed->counts : topology->counts)[HR_LEVEL_PU];
    for (unsigned i = 0; i < node->threads->len; i++) {
        const struct hr_thread_placement *thread = node->threads->pdata[i];
        load->per_pu += demand(thread) / allowed;
        if (hr_lacks_core(thread->thread) || demand(thread) >= IDLE_LOAD)
            spread_over_binding(topology, thread, load);
        for (const struct hr_pu_time *pu_time = thread->pu_times;
             pu_time < thread->pu_times + thread->pu_time_count; pu_time++)
            if (pu_time->pu) {
                double part = demand(thread) * pu_time->cpu_s / thread->cpu_s;
                load->pus[pu_time->pu - topology->pus] += part;
                load->cores[pu_time->pu->core] += part;
                load->used[pu_time->pu - topology->pus] += part * hr_share_on_core(thread->thread);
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

/* Threads that may run elsewhere meet on a PU because other processes have those. So where threads
 * wait, only what their bindings force on a PU is the job's own doing. Two threads on the two PUs
 * of a core do not wait, and are as meant once no core is free. */
static double own_load_on(const struct hr_node_placement *node, const struct load *load,
                          const struct hr_thread_placement *thread,
                          const struct hr_topology_pu *pu) {
    ptrdiff_t index = pu - node->topology->pus;
    if (thread->binding && hr_lacks_core(thread->thread))
        return fmax(load->bound[index], load->per_pu);
    return node->cores_free ? load->cores[pu->core] : load->pus[index];
}

static struct crowd crowd_around(const struct hr_node_placement *node, const struct load *load,
                                 const struct hr_thread_placement *thread) {
    struct crowd worst = {0};
    double crowded_s = 0;
    for (size_t i = 0; i < thread->pu_time_count && thread->pu_times[i].pu; i++) {
        const struct hr_topology_pu *pu = thread->pu_times[i].pu;
        double there = own_load_on(node, load, thread, pu);
        if (there <= CROWDED_LOAD)
            continue;
        crowded_s += thread->pu_times[i].cpu_s;
        if (there > worst.load)
            worst = (struct crowd){pu, there};
    }
    return crowded_s >= RESIDENT_SHARE * thread->cpu_s ? worst : (struct crowd){0};
}

/* It waited longer than its crowd explains, and the job did not get all of the PU. */
static bool is_also_displaced(const struct hr_node_placement *node, const struct load *load,
                              const struct hr_thread_placement *thread, struct crowd crowd) {
    return runnable_s(thread) / thread->thread->rank->span_s >
               demand(thread) * (1 - 1 / crowd.load) + TELLING_SHARE &&
           load->used[crowd.pu - node->topology->pus] < 1 - RESIDENT_SHARE;
}

/* The kernel sums the time that it held the cgroup back over PUs, so that is the larger. */
static enum hr_misplacement_kind outside_cause(const struct hr_node_placement *node,
                                               const struct hr_thread_placement *thread) {
    const struct hr_rank *rank = thread->thread->rank->row;
    double telling_s = 0.5 * runnable_s(thread);
    if (rank->cpu_quota > 0 && rank->throttled_s > telling_s)
        return HR_THROTTLED;
    return node->children_cpu_s > telling_s ? HR_CROWDED_OUT : HR_DISPLACED;
}

/* `load` is NULL if it is unknown where the node's threads ran. */
static void judge_thread(const struct hr_node_placement *node, const struct load *load,
                         const struct hr_thread_placement *thread, struct affected *affected) {
    struct crowd crowd = {0};
    if (load && thread->cpu_s >= MIN_SAMPLED_S)
        crowd = crowd_around(node, load, thread);
    if (crowd.pu) {
        bool has_room = node->cores_free || load->per_pu <= 1;
        add_affected(&affected[has_room ? HR_SHARED_CORE : HR_OVERSUBSCRIBED], node, thread, crowd);
    }
    /* Too few samples cannot clear the job itself, if it has more threads than PUs. */
    bool is_cleared = thread->cpu_s >= MIN_SAMPLED_S || !load || load->per_pu <= CROWDED_LOAD;
    if (hr_lacks_core(thread->thread) && is_cleared &&
        (!crowd.pu || is_also_displaced(node, load, thread, crowd)))
        add_affected(&affected[outside_cause(node, thread)], node, thread, crowd);
}

static void judge_sharing(struct hr_node_placement *node, bool is_mapped,
                          struct affected *affected) {
    size_t pus = is_mapped ? (size_t)node->topology->counts[HR_LEVEL_PU] : 0;
    g_autofree double *loads = g_new0(double, 4 * pus + 1); /* There are no more cores than PUs. */
    struct load load = {loads, loads + pus, loads + 2 * pus, loads + 3 * pus, 0};
    if (is_mapped)
        measure_load(node, &load);
    for (unsigned i = 0; i < node->threads->len; i++) {
        const struct hr_thread_placement *thread = node->threads->pdata[i];
        if (thread->thread->counted)
            judge_thread(node, is_mapped ? &load : NULL, thread, affected);
    }
}

/* The share of the time of a thread's rank outside the NUMA domain that had most of it. */
static double share_in_other_domains(const struct hr_thread_placement *member) {
    const struct hr_thread_placement *threads = member - member->thread->slot;
    size_t count = member->thread->rank->thread_count;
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
        if (thread->thread->slot == 0)
            rank_spans = node->topology->counts[HR_LEVEL_NUMA] > 1 &&
                         share_in_other_domains(thread) >= TELLING_SHARE;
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
    struct hr_thread row = hr_row_of(worst->thread);
    int cores = node->topology ? node->topology->counts[HR_LEVEL_CORE] : 0;
    int allowed = node->allowed ? node->allowed->counts[HR_LEVEL_CORE] : cores;
    if (kind == HR_SPANS_NUMA) {
        g_string_append_printf(text,
                               "Rank %d on %s spent %s of its time outside its main NUMA "
                               "domain. CPU time does not show what remote memory costs.",
                               row.rank, node->host,
                               hr_show(HR_KIND_SHARE, share_in_other_domains(worst)).text);
        return;
    }
    g_string_append_printf(text, "Thread %d of rank %d on %s ", row.thread, row.rank, node->host);
    if (kind == HR_SHARED_CORE)
        g_string_append_printf(text, "shared core %d, with %s free.",
                               affected->crowd.pu->index[HR_LEVEL_CORE],
                               hr_show_count(node->cores_free, "core").text);
    else if (kind == HR_OVERSUBSCRIBED)
        g_string_append_printf(text, "shared core %d. The job may use %d of that node's %s.",
                               affected->crowd.pu->index[HR_LEVEL_CORE], allowed,
                               hr_show_count(cores, "core").text);
    else if (kind == HR_DISPLACED)
        g_string_append(text, node->cores_used < 0
                                  ? "was kept from its PU."
                                  : "was kept from a PU that the job did not fill.");
    else if (kind == HR_CROWDED_OUT)
        g_string_append_printf(text, "was kept from its PU, and the job's children used %s there.",
                               hr_show(HR_KIND_SECONDS, node->children_cpu_s).text);
    else if (kind == HR_THROTTLED)
        g_string_append_printf(text, "was held back by its cgroup, which may use %.3g PUs.",
                               worst->thread->rank->row->cpu_quota);
    else
        g_string_append_printf(text, "may run on any of %s (PUs %s).",
                               hr_show_count(worst->binding->counts[HR_LEVEL_CORE], "core").text,
                               row.binding);
    if (kind == HR_UNBOUND && row.migrations >= 0)
        g_string_append_printf(text, " It moved %s.", hr_show_count(row.migrations, "time").text);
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
                                       const struct affected all[HR_MISPLACEMENT_COUNT]) {
    const struct affected *affected = &all[kind];
    double span_s = affected->worst->thread->rank->span_s;
    double cost_s = kind <= HR_THROTTLED && run->timed ? runnable_s(affected->worst) : NAN;
    GString *text = g_string_new("");
    if (run->counted_threads > 1)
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
    double most_speedup = INFINITY, slowdown_left = 1;
    if (kind >= HR_DISPLACED)
        slowdown_left = fmax(affected->crowd.load, 1);
    else if (all[HR_DISPLACED].worst || all[HR_CROWDED_OUT].worst || all[HR_THROTTLED].worst)
        most_speedup = affected->crowd.load;
    if (kind == HR_SHARED_CORE)
        slowdown_left = slowdown_when_spread(affected->node);
    return (struct hr_misplacement){
        .kind = kind,
        .key = wording[kind].key,
        .title = wording[kind].title,
        .advice = wording[kind].advice,
        .evidence = g_string_free(text, false),
        .threads = affected->threads,
        .cost_s = cost_s,
        .remote_share = kind == HR_SPANS_NUMA ? share_in_other_domains(affected->worst) : NAN,
        .most_speedup = most_speedup,
        .slowdown_left = slowdown_left};
}

static double part_of(double speedup, const struct hr_misplacement *problem) {
    return isnan(problem->cost_s)
               ? NAN
               : fmax(fmin(speedup, problem->most_speedup) / problem->slowdown_left, 1);
}

struct hr_load_cost hr_cost_of_problem(const struct hr_run_model *run,
                                       const struct hr_misplacement *problem) {
    struct hr_load_cost whole = hr_load_cost_of(run);
    return (struct hr_load_cost){part_of(whole.speedup, problem), part_of(whole.low, problem),
                                 part_of(whole.high, problem)};
}

void hr_judge_placement(const struct hr_run_model *run, struct hr_placement *placement) {
    struct affected affected[HR_MISPLACEMENT_COUNT] = {{0}};
    for (size_t i = 0; i < placement->node_count; i++) {
        struct hr_node_placement *node = &placement->nodes[i];
        bool has_pus = node->topology && node->topology->counts[HR_LEVEL_PU] > 0;
        if (has_pus)
            judge_binding(node, affected);
        judge_sharing(node, has_pus && node->cpu_s > 0, affected);
        if (node->cores_used < 0)
            continue;
        placement->cores_used += node->cores_used;
        placement->cores_free += node->cores_free;
    }
    for (int kind = 0; kind < HR_MISPLACEMENT_COUNT; kind++)
        if (affected[kind].worst)
            placement->problems[placement->problem_count++] = describe(run, kind, affected);
}
