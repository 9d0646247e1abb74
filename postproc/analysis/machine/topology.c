#include "postproc/analysis/machine/topology.h"

/* The first level at which two PUs part. */
static int first_differing_level(const struct hr_topology_pu *a, const struct hr_topology_pu *b) {
    int level = 0;
    while (level < HR_LEVEL_COUNT && a->index[level] == b->index[level])
        level++;
    return level;
}

static int compare_pus(const void *left, const void *right) {
    const struct hr_topology_pu *a = left, *b = right;
    int level = first_differing_level(a, b);
    return level == HR_LEVEL_COUNT ? 0 : a->index[level] < b->index[level] ? -1 : 1;
}

/* Counts the objects that a PU brings, given the PU before it in tree order. A NUMA domain may hold
 * several sockets, so each level goes by its own index. */
static void count_pu(int counts[HR_LEVEL_COUNT], const struct hr_topology_pu *pu,
                     const struct hr_topology_pu *previous) {
    for (int level = 0; level < HR_LEVEL_COUNT; level++)
        counts[level] += !previous || previous->index[level] != pu->index[level];
}

static void free_set(void *data) {
    struct hr_pu_set *set = data;
    g_free(set->has);
    g_free(set);
}

static struct hr_topology *new_topology(const struct hr_machine *machine, const struct hr_pu *rows,
                                        size_t count) {
    struct hr_topology *topology = g_new(struct hr_topology, 1);
    *topology = (struct hr_topology){
        .machine = machine,
        .pus = g_new(struct hr_topology_pu, count + 1),
        .by_os_index = g_hash_table_new(NULL, NULL),
        .sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_set)};
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || rows[i].pu != rows[i - 1].pu)
            topology->pus[kept++] = (struct hr_topology_pu){
                {rows[i].socket, rows[i].numa, rows[i].core, rows[i].pu}, 0};
    qsort(topology->pus, kept, sizeof *topology->pus, compare_pus);
    for (size_t i = 0; i < kept; i++) {
        struct hr_topology_pu *pu = &topology->pus[i];
        count_pu(topology->counts, pu, i ? pu - 1 : NULL);
        pu->core = topology->counts[HR_LEVEL_CORE] - 1;
        g_hash_table_insert(topology->by_os_index, GINT_TO_POINTER(pu->index[HR_LEVEL_PU]), pu);
    }
    return topology;
}

static void free_topology(void *data) {
    struct hr_topology *topology = data;
    g_hash_table_unref(topology->sets);
    g_hash_table_unref(topology->by_os_index);
    g_free(topology->pus);
    g_free(topology);
}

/* Both /machines and /pus are sorted by machine. */
static void *read_topologies(const struct hr_run_model *run) {
    const struct hr_profile *profile = &run->profile;
    GHashTable *topologies =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_topology);
    size_t end = 0;
    HR_EACH(machine, profile, machines) {
        size_t begin = end;
        while (end < profile->pus.count && profile->pus.rows[end].machine == machine->machine)
            end++;
        if (!g_hash_table_contains(topologies, &machine->machine))
            g_hash_table_insert(
                topologies, &machine->machine,
                new_topology(machine, end ? &profile->pus.rows[begin] : NULL, end - begin));
    }
    return topologies;
}

const struct hr_topology *hr_topology_of(const struct hr_run_model *run, uint64_t machine) {
    return g_hash_table_lookup(
        hr_run_cached(run, "topologies", read_topologies, (GDestroyNotify)g_hash_table_unref),
        &machine);
}

const struct hr_topology_pu *hr_topology_pu(const struct hr_topology *topology, int32_t os_index) {
    return g_hash_table_lookup(topology->by_os_index, GINT_TO_POINTER(os_index));
}

bool hr_pu_list_holds(const char *list, long number) {
    for (char *end = NULL; g_ascii_isdigit(*list); list = end + (*end == ',')) {
        long first = strtol(list, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (first <= number && number <= last)
            return true;
    }
    return false;
}

const struct hr_pu_set *hr_pu_set(const struct hr_topology *topology, const char *list) {
    struct hr_pu_set *set = g_hash_table_lookup(topology->sets, list);
    if (set)
        return set;
    set = g_new0(struct hr_pu_set, 1);
    set->has = g_new(bool, topology->counts[HR_LEVEL_PU]);
    const struct hr_topology_pu *previous = NULL;
    for (int i = 0; i < topology->counts[HR_LEVEL_PU]; i++) {
        set->has[i] = hr_pu_list_holds(list, topology->pus[i].index[HR_LEVEL_PU]);
        if (set->has[i]) {
            count_pu(set->counts, &topology->pus[i], previous);
            previous = &topology->pus[i];
        }
    }
    g_hash_table_insert(topology->sets, g_strdup(list), set);
    return set;
}
