/* What is typical of each family of CPUs. */
#include "postproc/analysis/machine/rates.h"

#include "postproc/isa/isa.h"

#include <math.h>

const char *const hr_data_level_names[] = {"L1", "L2", "L3", "memory"};

#define INTEL "GenuineIntel"
#define AMD "AuthenticAMD"

/* Round figures for servers, in GHz and GB/s. They are only where an estimate starts: it allows for
 * a factor of two either way, and a loop's own rate corrects it. The first match holds. The path
 * from L2 carries 32 bytes a cycle each way up to Zen 4, and 64 in Zen 5. */
static const struct typical {
    const char *vendor;
    int family, least_vector_bits;
    int64_t least_l2_kib;
    double ghz, l2, l3, memory, socket;
    int cores_per_l3, datapath_bits;
    double slowness; /* LLVM gives Zen 1 to 3 fewer units for loads and FMA than they have. */
} families[] = {
    {AMD, 26, 0, 0, 3.7, 160, 100, 30, 420, 8, 512, 1},      /* Zen 5 */
    {AMD, 25, 512, 0, 3.4, 110, 70, 25, 340, 8, 256, 1},     /* Zen 4 */
    {AMD, 25, 0, 0, 3.2, 75, 60, 25, 160, 8, 256, 0.7},      /* Zen 3 */
    {AMD, 23, 0, 0, 3.0, 70, 55, 20, 140, 4, 256, 0.8},      /* Zen and Zen 2 */
    {INTEL, 6, 512, 2048, 3.0, 100, 26, 14, 250, 0, 512, 1}, /* Sapphire Rapids and later */
    {INTEL, 6, 512, 1280, 3.0, 100, 26, 15, 160, 0, 512, 1}, /* Ice Lake */
    {INTEL, 6, 512, 0, 2.8, 70, 24, 14, 105, 0, 512, 1},     /* Skylake and Cascade Lake */
    {NULL, 0, 0, 0, 3.0, 65, 35, 17, 80, 0, 512, 1},
};

/* LLVM's models leave out much. */
static const double USUAL_SLOWNESS = 1.25;
/* A guest's host is busy: its clock is lower, and a stranger's thread may share the core. */
static const double GUEST_SHARE_OF_CORE = 0.75;
/* On AMD, a guest's few cores share one chiplet's link to memory with strangers. */
static const double GUEST_CORES_OF_BANDWIDTH = 1.4;

static const struct typical *family_of(const struct hr_machine *machine) {
    const struct typical *row = families;
    while (row->vendor &&
           !(strcmp(row->vendor, machine->vendor) == 0 && row->family == machine->family &&
             hr_isa_vector_bits(machine) >= row->least_vector_bits &&
             MAX(machine->l2_bytes, 0) / 1024 >= row->least_l2_kib))
        row++;
    return row;
}

/* A guest sees the whole of its host's L3, but only some of the cores. No CPU has this much L3 for
 * each core but those with stacked cache, which have 12 MiB. */
static bool looks_like_guest(const struct hr_topology *topology) {
    enum { MOST_L3_FOR_A_CORE = 12 << 20 };
    int cores = topology->counts[HR_LEVEL_CORE];
    return cores > 0 && topology->machine->l3_bytes / cores > MOST_L3_FOR_A_CORE;
}

struct hr_machine_rates hr_typical_rates(struct hr_node_kind kind) {
    const struct typical *row = family_of(kind.topology->machine);
    bool is_guest = looks_like_guest(kind.topology);
    double node = is_guest && row->cores_per_l3
                      ? row->memory * GUEST_CORES_OF_BANDWIDTH
                      : row->socket * MAX(kind.topology->counts[HR_LEVEL_SOCKET], 1);
    return (struct hr_machine_rates){
        .clock_hz = row->ghz * 1e9 * (is_guest ? GUEST_SHARE_OF_CORE : 1),
        .core_bytes_per_s = {INFINITY, row->l2 * 1e9, row->l3 * 1e9, row->memory * 1e9},
        .node_bytes_per_s = node * 1e9,
        .cores_per_l3 = row->cores_per_l3,
        .datapath_bits = row->datapath_bits,
        .slowness = row->slowness * USUAL_SLOWNESS,
        .is_guest = is_guest};
}

void hr_machine_rates_clear(struct hr_machine_rates *rates) {
    g_clear_pointer(&rates->path, g_free);
    g_clear_pointer(&rates->date, g_free);
}

struct hr_node_kind hr_node_kind_of(const struct hr_run_model *run) {
    static const struct hr_machine no_machine = {
        .architecture = "", .vendor = "", .model_name = "", .vector_isa = ""};
    static const struct hr_topology no_topology = {.machine = &no_machine};
    const struct hr_profile *profile = &run->profile;
    const struct hr_topology *topology = NULL;
    if (profile->machines.count)
        topology = hr_topology_of(run, profile->nodes.count ? profile->nodes.rows->machine
                                                            : profile->machines.rows->machine);
    return (struct hr_node_kind){topology ? topology : &no_topology,
                                 profile->nodes.count ? profile->nodes.rows->memory_bytes : -1};
}
