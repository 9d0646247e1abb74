#include "postproc/analysis/machine/sharing.h"

#include "postproc/analysis/run/rows.h"

#include <math.h>

/* Of the busiest PU's time. Less is a thread on its way to where it stays. */
static const double TRACE_OF_LOAD = 0.1;
/* What strangers leave a guest of its host's L3, at a guess. */
static const double GUEST_SHARE_OF_L3 = 0.5, GUEST_MOST_L3_BYTES = 24 << 20;

static size_t busiest_node(const struct hr_run_model *run) {
    g_autofree double *cpu_s = g_new0(double, run->hosts->len + 1);
    size_t busiest = 0;
    for (const struct hr_run_thread *thread = run->threads;
         thread < run->threads + run->thread_count; thread++) {
        size_t node = thread->rank->node;
        cpu_s[node] += fmax(hr_row_of(thread).cpu_s, 0);
        busiest = cpu_s[node] > cpu_s[busiest] ? node : busiest;
    }
    return busiest;
}

/* The profile does not list the caches, but the cores of one are neighbours in the tree. */
static int l3_of(const struct hr_topology_pu *pu, const struct hr_machine_rates *rates) {
    return rates->cores_per_l3 ? pu->core / rates->cores_per_l3 : pu->index[HR_LEVEL_SOCKET];
}

struct hr_node_use hr_node_use_of(const struct hr_run_model *run,
                                  const struct hr_machine_rates *rates) {
    const struct hr_topology *topology = hr_node_kind_of(run).topology;
    int pu_count = topology->counts[HR_LEVEL_PU];
    g_autofree double *cpu_s = g_new0(double, pu_count + 1);
    size_t node = busiest_node(run);
    double most_s = 0;
    HR_SCAN(row, run, thread_pus) {
        const struct hr_run_rank *rank = hr_run_rank(run, row->rank);
        const struct hr_topology_pu *pu = pu_count ? hr_topology_pu(topology, row->pu) : NULL;
        if (!pu || !rank || rank->node != node || pu - topology->pus >= pu_count)
            continue;
        cpu_s[pu - topology->pus] += row->cpu_s;
        most_s = fmax(most_s, cpu_s[pu - topology->pus]);
    }
    struct hr_node_use use = {0};
    const struct hr_topology_pu *last = NULL;
    for (int i = 0; i < pu_count; i++) {
        const struct hr_topology_pu *pu = &topology->pus[i];
        if (!(cpu_s[i] > TRACE_OF_LOAD * most_s))
            continue;
        use.cores += !last || pu->core != last->core;
        use.l3_caches += !last || l3_of(pu, rates) != l3_of(last, rates);
        use.numa_domains += !last || pu->index[HR_LEVEL_NUMA] != last->index[HR_LEVEL_NUMA];
        last = pu;
    }
    return use;
}

static double size_or_nan(int64_t bytes) { return bytes > 0 ? (double)bytes : NAN; }

struct hr_thread_share hr_share_of_node(const struct hr_topology *topology,
                                        const struct hr_machine_rates *rates,
                                        struct hr_node_use use, int threads) {
    const struct hr_machine *machine = topology->machine;
    const int *counts = topology->counts;
    /* Threads beyond a core's PUs take turns, and have the caches to themselves meanwhile. */
    int cores = use.cores ? MIN(use.cores, threads) : threads;
    double pus_per_core = fmax((double)counts[HR_LEVEL_PU] / MAX(counts[HR_LEVEL_CORE], 1), 1);
    double on_core = fmin((double)threads / cores, pus_per_core), running = on_core * cores;

    int domains = MAX(counts[HR_LEVEL_NUMA], 1);
    int domains_used = use.numa_domains ? MIN(use.numa_domains, cores) : MIN(domains, cores);
    double of_node = rates->node_bytes_per_s * domains_used / domains / running;
    double of_core = rates->core_bytes_per_s[HR_IN_MEMORY];

    double l3_bytes = size_or_nan(machine->l3_bytes);
    if (rates->is_guest)
        l3_bytes = fmin(GUEST_SHARE_OF_L3 * l3_bytes, GUEST_MOST_L3_BYTES);
    return (struct hr_thread_share){
        .capacity_bytes = {size_or_nan(machine->l1d_bytes), size_or_nan(machine->l2_bytes),
                           l3_bytes},
        .sharers = {on_core, on_core, (double)threads / CLAMP(use.l3_caches, 1, cores)},
        .bytes_per_s = {INFINITY, rates->core_bytes_per_s[HR_IN_L2] / on_core,
                        rates->core_bytes_per_s[HR_IN_L3] / on_core,
                        fmin(of_core / on_core, of_node)},
        .memory_is_saturated = of_node < of_core / on_core};
}
