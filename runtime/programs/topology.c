/* headroom-topology RANK HOST: writes a packed profile that describes this node, or has a note on
 * why it does not. */
#include "runtime/base/arch/arch.h"
#include "runtime/base/small_file.h"
#include "runtime/format/error.h"
#include "runtime/format/pack.h"
#include "runtime/programs/private_program.h"

#include <errno.h>
#include <hwloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static int index_above(hwloc_topology_t topology, hwloc_obj_t pu, hwloc_obj_type_t type,
                       unsigned fallback) {
    hwloc_obj_t above = hwloc_get_ancestor_obj_by_type(topology, type, pu);
    return (int)(above ? above->logical_index : fallback);
}

/* NUMA nodes hang beside the tree. The first that covers a PU is its nearest. */
static int numa_index(hwloc_topology_t topology, hwloc_obj_t pu) {
    hwloc_obj_t numa =
        hwloc_get_next_obj_covering_cpuset_by_type(topology, pu->cpuset, HWLOC_OBJ_NUMANODE, NULL);
    return numa ? (int)numa->logical_index : 0;
}

static void add_pus(hwloc_topology_t topology, struct hr_profile *profile) {
    for (hwloc_obj_t pu = NULL; (pu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, pu));) {
        struct hr_pu *row = HR_ADD(profile, pus);
        if (!row)
            return;
        row->pu = (int)pu->os_index;
        row->core = index_above(topology, pu, HWLOC_OBJ_CORE, pu->logical_index);
        row->numa = numa_index(topology, pu);
        row->socket = index_above(topology, pu, HWLOC_OBJ_PACKAGE, 0);
    }
}

static const char *cpu_info(hwloc_topology_t topology, const char *name) {
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    return hwloc_obj_get_info_by_name(package ? package : hwloc_get_root_obj(topology), name);
}

static int cpu_number(hwloc_topology_t topology, const char *name) {
    const char *text = cpu_info(topology, name);
    return text ? (int)strtol(text, NULL, 10) : -1;
}

static int64_t cache_bytes(hwloc_topology_t topology, hwloc_obj_type_t type) {
    hwloc_obj_t cache = hwloc_get_obj_by_type(topology, type, 0);
    return cache ? (int64_t)cache->attr->cache.size : -1;
}

static void describe_cpu(hwloc_topology_t topology, struct hr_profile *profile,
                         struct hr_machine *row) {
    row->vendor = hr_profile_text(profile, cpu_info(topology, "CPUVendor"));
    row->model_name = hr_profile_text(profile, cpu_info(topology, "CPUModel"));
    row->family = cpu_number(topology, "CPUFamilyNumber");
    row->model = cpu_number(topology, "CPUModelNumber");
    row->stepping = cpu_number(topology, "CPUStepping");
    row->vector_isa = hr_vector_isa();
    row->l1d_bytes = cache_bytes(topology, HWLOC_OBJ_L1CACHE);
    row->l2_bytes = cache_bytes(topology, HWLOC_OBJ_L2CACHE);
    row->l3_bytes = cache_bytes(topology, HWLOC_OBJ_L3CACHE);
}

#define CPUFREQ "/sys/devices/system/cpu/cpu0/cpufreq/"

static void describe_system(struct hr_profile *profile, struct hr_machine *row) {
    char text[512];
    struct utsname system = {0};
    uname(&system);
    snprintf(text, sizeof text, "%s %s %s", system.sysname, system.release, system.version);
    row->os = hr_profile_text(profile, text);
    row->architecture = hr_profile_text(profile, system.machine);
    row->frequency_driver =
        hr_profile_text(profile, hr_read_line(CPUFREQ "scaling_driver", text, sizeof text));
    row->frequency_governor =
        hr_profile_text(profile, hr_read_line(CPUFREQ "scaling_governor", text, sizeof text));
    long kilohertz = strtol(hr_read_line(CPUFREQ "cpuinfo_max_freq", text, sizeof text), NULL, 10);
    row->max_frequency_hz = kilohertz > 0 ? 1e3 * (double)kilohertz : NAN;
    /* As in "always [madvise] never". */
    hr_read_line("/sys/kernel/mm/transparent_hugepage/enabled", text, sizeof text);
    text[strcspn(text, "]")] = '\0';
    const char *chosen = strchr(text, '[');
    row->huge_pages = hr_profile_text(profile, chosen ? chosen + 1 : NULL);
}

static uint64_t hash_row(uint64_t hash, enum hr_table_id table, const void *row) {
    for (size_t i = 0; i < hr_schema[table].column_count; i++) {
        const struct hr_column_schema *column = &hr_schema[table].columns[i];
        const void *value = (const char *)row + column->offset;
        const char *text = column->type == HR_TEXT ? *(const char *const *)value : NULL;
        hash = text ? hr_hash(hash, text, strlen(text) + 1)
                    : hr_hash(hash, value, hr_type_size(column->type));
    }
    return hash;
}

static void describe(hwloc_topology_t topology, struct hr_profile *profile, int rank,
                     const char *host) {
    add_pus(topology, profile);
    struct hr_machine *machine = HR_ADD(profile, machines);
    struct hr_node *node = HR_ADD(profile, nodes);
    if (!machine || !node)
        return;
    describe_cpu(topology, profile, machine);
    describe_system(profile, machine);

    /* Nodes that are alike get the same id, and so are stored once. */
    uint64_t id = hash_row(HR_HASH_START, HR_TABLE_machines, machine);
    HR_EACH(pu, profile, pus)
        id = hash_row(id, HR_TABLE_pus, pu);
    HR_EACH(pu, profile, pus)
        pu->machine = id;
    machine->machine = id;

    char allowed[HR_MAX_TEXT];
    hwloc_bitmap_list_snprintf(allowed, sizeof allowed,
                               hwloc_topology_get_allowed_cpuset(topology));
    *node = (struct hr_node){.rank = rank,
                             .host = hr_profile_text(profile, host),
                             .machine = id,
                             .allowed = hr_profile_text(profile, allowed),
                             .memory_bytes = (int64_t)hwloc_get_root_obj(topology)->total_memory};
}

static bool describe_node(struct hr_profile *profile, int rank, const char *host,
                          struct hr_error *error) {
    if (hwloc_get_api_version() >> 16 != HWLOC_API_VERSION >> 16)
        return hr_fail(error, "the library path holds another major version of hwloc");
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return hr_fail(error, "hwloc: %s", strerror(errno));
    /* By default hwloc hides what the cpuset forbids, and visits each core to identify it. */
    bool loaded =
        hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
                                               HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) == 0 &&
        hwloc_topology_load(topology) == 0;
    if (loaded)
        describe(topology, profile, rank, host);
    else
        hr_fail(error, "hwloc: %s", strerror(errno));
    hwloc_topology_destroy(topology);
    return loaded;
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    int output = hr_contain_helper();
    /* hwloc's plugins find devices, and loading their libraries would take most of our time. */
    setenv("HWLOC_PLUGINS_PATH", "", true);
    struct hr_profile profile = {0};
    struct hr_error error;
    if (!describe_node(&profile, (int)strtol(arguments[1], NULL, 10), arguments[2], &error))
        hr_profile_note(&profile, HR_NOTE_EXPLAINS, "topology", error.message);
    size_t size = 0;
    void *bytes = profile.out_of_memory ? NULL : hr_pack(&profile, true, &size);
    _exit(bytes && write(output, bytes, size) == (ssize_t)size ? 0 : 1);
}
