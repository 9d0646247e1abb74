/* What was run, when, and on what. */
#include "postproc/analysis/code/build.h"
#include "postproc/analysis/code/scripts.h"
#include "postproc/analysis/machine/topology.h"
#include "postproc/isa/cpu.h"
#include "postproc/views/report/views.h"

#include <math.h>

static char *start_text(double unix_s) {
    g_autoptr(GDateTime) start =
        unix_s > 0 && unix_s < 1e11 ? g_date_time_new_from_unix_utc((gint64)unix_s) : NULL;
    return start ? g_date_time_format(start, "%Y-%m-%dT%H:%M:%SZ") : NULL;
}

static char *type_text(const struct hr_run_model *run) {
    bool openmp = run->profile.regions.count > 0, pthreads = false;
    for (size_t i = 0; i < run->thread_count; i++) {
        struct hr_thread row = hr_row_of(&run->threads[i]);
        openmp |= row.team_member || row.role == HR_ROLE_OPENMP;
        pthreads |= run->threads[i].counted && row.role == HR_ROLE_PROGRAM && !row.team_member;
    }
    g_autofree char *kinds = g_strconcat(run->uses_mpi ? " + MPI" : "", openmp ? " + OpenMP" : "",
                                         pthreads ? " + pthreads" : "", NULL);
    return g_strdup(*kinds ? kinds + strlen(" + ") : "serial");
}

static char *options_text(const struct hr_build *build) {
    const struct hr_flags *flags = build->count ? &build->sources[0].flags : NULL;
    if (!flags || !*flags->compiler)
        return NULL;
    return g_strconcat(flags->compiler, *flags->options ? " " : "", flags->options, NULL);
}

static const char *tool_build(const struct hr_profile *profile) {
    HR_EACH(module, profile, modules)
        if (strstr(module->path, "/libheadroom"))
            return module->build_id;
    return "";
}

static void add_run_columns(struct hr_section *record, const struct hr_run_model *run) {
    struct hr_document *document = record->document;
    HR_ADD_COLUMN(record, "name", hr_known_text(run->info->name), "Name", HR_KIND_TEXT,
                  "From HEADROOM_NAME", 0);
    HR_ADD_COLUMN(record, "comment", hr_known_text(run->info->comment), "Comment", HR_KIND_TEXT,
                  "From HEADROOM_COMMENT", 0);
    HR_ADD_COLUMN(record, "application", hr_known_text(run->ranks[0].row->program), "Application",
                  HR_KIND_TEXT, "Executable of the lowest rank", 0);
    HR_ADD_COLUMN(record, "command", hr_known_text(run->info->command), "Command", HR_KIND_TEXT,
                  "Its command line", 0);
    HR_ADD_COLUMN(record, "started", hr_adopt_text(document, start_text(run->info->start_unix_s)),
                  "Started", HR_KIND_TEXT, "In UTC", 0);
    HR_ADD_COLUMN(record, "type", hr_adopt_text(document, type_text(run)), "Type", HR_KIND_TEXT,
                  "The kinds of parallelism that were seen", 0);
    HR_ADD_COLUMN(record, "ranks", run->rank_count, "Processes", HR_KIND_COUNT,
                  "Those that were observed", 0);
    HR_ADD_COLUMN(record, "threads", run->timed ? (double)run->counted_threads : NAN, "Threads",
                  HR_KIND_COUNT, "Counted threads of all ranks", 0);
    HR_ADD_COLUMN(record, "compilation_options",
                  hr_adopt_text(document, options_text(hr_build_of(run))), "Compilation options",
                  HR_KIND_TEXT, "Of the hottest source file", 0);
    HR_ADD_COLUMN(record, "mpi_library", hr_known_text(run->info->mpi_library), "MPI library",
                  HR_KIND_TEXT, "As it names itself", 0);
    HR_ADD_COLUMN(record, "tool_version", hr_known_text(run->info->tool_version),
                  "Headroom version", HR_KIND_TEXT, "The one that measured the run", 0);
    HR_ADD_COLUMN(record, "tool_build", hr_known_text(tool_build(&run->profile)), "Headroom build",
                  HR_KIND_TEXT, "Build id of the library that measured it", 0);
    HR_ADD_COLUMN(record, "nodes", run->hosts->len, "Nodes", HR_KIND_COUNT,
                  "Hosts that the ranks ran on", 0);
    const char *not_compiled = hr_why_nothing_to_rebuild(run);
    hr_explain_null(record, "compilation_options",
                    not_compiled
                        ? not_compiled
                        : "the hottest user code does not name its compiler. Build it with -g.");
}

/* All zeros is a node of which nothing is known. */
struct kind_of_node {
    struct hr_node node;
    struct hr_machine machine;
    struct hr_microarchitecture design;
    int sockets, numa_domains, cores, pus;
};

static struct kind_of_node describe(const struct hr_run_model *run, const struct hr_node *node) {
    const struct hr_topology *topology = hr_topology_of(run, node->machine);
    const struct hr_microarchitecture *design = hr_microarchitecture(topology->machine);
    return (struct kind_of_node){.node = *node,
                                 .machine = *topology->machine,
                                 .design = design ? *design : (struct hr_microarchitecture){0},
                                 .sockets = topology->counts[HR_LEVEL_SOCKET],
                                 .numa_domains = topology->counts[HR_LEVEL_NUMA],
                                 .cores = topology->counts[HR_LEVEL_CORE],
                                 .pus = topology->counts[HR_LEVEL_PU]};
}

static double max_frequency_ghz(const struct hr_machine *machine) {
    return machine->max_frequency_hz > 0 ? machine->max_frequency_hz / 1e9 : NAN;
}

static void add_machine_columns(struct hr_section *section, const struct kind_of_node *kinds) {
    HR_ADD_COLUMN(section, "host", hr_known_text(kinds[row].node.host), "Machine", HR_KIND_TEXT,
                  "The first node of its kind", 0);
    HR_ADD_COLUMN(section, "architecture", hr_known_text(kinds[row].machine.architecture),
                  "Architecture", HR_KIND_TEXT, "Instruction set", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "microarchitecture", kinds[row].design.name, "Micro-architecture",
                  HR_KIND_TEXT, "From the CPU's family and model", 0);
    HR_ADD_COLUMN(section, "model_name", hr_known_text(kinds[row].machine.model_name), "CPU model",
                  HR_KIND_TEXT, "As it names itself", 0);
    HR_ADD_COLUMN(section, "sockets", hr_positive(kinds[row].sockets), "Sockets", HR_KIND_COUNT,
                  "In one node", 0);
    HR_ADD_COLUMN(section, "cores_per_socket",
                  hr_positive(kinds[row].sockets ? kinds[row].cores / kinds[row].sockets : 0),
                  "Cores per socket", HR_KIND_COUNT, "Whether the job may use them or not", 0);
    HR_ADD_COLUMN(section, "cores", hr_positive(kinds[row].cores), "Cores", HR_KIND_COUNT,
                  "In one node", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "numa_domains", hr_positive(kinds[row].numa_domains), "NUMA domains",
                  HR_KIND_COUNT, "In one node", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "hyperthreading",
                  kinds[row].cores ? kinds[row].pus > kinds[row].cores : HR_NULL_INTEGER,
                  "Hyperthreading", HR_KIND_FLAG, "Whether a core has several PUs", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "vector_isa", hr_known_text(kinds[row].machine.vector_isa),
                  "Vector units", HR_KIND_TEXT, "The widest usable extension", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "l1d_bytes", hr_positive(kinds[row].machine.l1d_bytes), "L1 data cache",
                  HR_KIND_BYTES, "Size of one", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "l2_bytes", hr_positive(kinds[row].machine.l2_bytes), "L2 cache",
                  HR_KIND_BYTES, "Size of one", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "l3_bytes", hr_positive(kinds[row].machine.l3_bytes), "L3 cache",
                  HR_KIND_BYTES, "Size of one", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "memory_bytes", hr_positive(kinds[row].node.memory_bytes), "Memory",
                  HR_KIND_BYTES, "Of that node", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "max_frequency_ghz", max_frequency_ghz(&kinds[row].machine),
                  "Highest frequency (GHz)", HR_KIND_NUMBER, "From cpufreq", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "frequency_driver", hr_known_text(kinds[row].machine.frequency_driver),
                  "Frequency driver", HR_KIND_TEXT, "From cpufreq", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "frequency_governor",
                  hr_known_text(kinds[row].machine.frequency_governor), "Frequency governor",
                  HR_KIND_TEXT, "From cpufreq", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "huge_pages", hr_known_text(kinds[row].machine.huge_pages), "Huge pages",
                  HR_KIND_TEXT, "Transparent huge pages: always, madvise or never", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "os", hr_known_text(kinds[row].machine.os), "OS", HR_KIND_TEXT,
                  "Kernel name, release and build", HR_OPTIONAL);
    HR_ADD_COLUMN(section, "analysis_architecture",
                  g_strcmp0(kinds[row].machine.architecture, "x86_64") == 0 ? "x86_64" : NULL,
                  "Architecture for analysis", HR_KIND_TEXT, "What the loops are decoded as",
                  HR_OPTIONAL);
    HR_ADD_COLUMN(section, "analysis_cpu", kinds[row].design.target, "CPU for analysis",
                  HR_KIND_TEXT, "The model that llvm-mca is asked for", HR_OPTIONAL);
}

static void explain_machine(struct hr_section *section) {
    static const char *const keys[] = {"max_frequency_ghz", "frequency_driver",
                                       "frequency_governor"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        hr_explain_null(section, keys[i],
                        "the kernel has no cpufreq driver, as in most virtual machines.");
    hr_explain_null(section, "microarchitecture",
                    "this version of Headroom does not know the processor.");
}

struct hr_section *hr_add_experiment(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *record =
        hr_add_record(document, "experiment", "Experiment summary", "What ran, and on what");
    add_run_columns(record, run);
    bool has_node = run->profile.nodes.count > 0;
    struct kind_of_node first =
        has_node ? describe(run, run->profile.nodes.rows) : (struct kind_of_node){0};
    size_t first_column = record->columns->len;
    add_machine_columns(record, &first);
    if (has_node)
        explain_machine(record);
    for (size_t i = first_column; !has_node && i < record->columns->len; i++)
        hr_explain_null(record, hr_column_at(record, i)->field.key,
                        "the profile describes no node.");
    return record;
}

static void add_kinds_of_node(const struct hr_run_model *run, struct hr_document *document) {
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(struct kind_of_node));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    HR_EACH(node, &run->profile, nodes)
        if (g_hash_table_add(seen, &node->machine)) {
            struct kind_of_node kind = describe(run, node);
            g_array_append_val(kinds, kind);
        }
    struct hr_section *table = hr_add_table(document, "machines", "Kinds of node",
                                            "A row for each kind that the run had", kinds->len);
    add_machine_columns(table, (void *)kinds->data);
    table->data_only = kinds->len < 2;
    explain_machine(table);
}

void hr_view_experiment(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_experiment(run, document);
    add_kinds_of_node(run, document);
}
