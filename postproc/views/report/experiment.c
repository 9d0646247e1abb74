/* What was run, when, and on what. */
#include "postproc/analysis/code/build.h"
#include "postproc/analysis/machine/topology.h"
#include "postproc/isa/cpu.h"
#include "postproc/views/report/views.h"

#include <math.h>

static const struct hr_field run_fields[] = {
    {"name", "Name", HR_KIND_TEXT, "From HEADROOM_NAME", 0},
    {"comment", "Comment", HR_KIND_TEXT, "From HEADROOM_COMMENT", 0},
    {"application", "Application", HR_KIND_TEXT, "Executable of the lowest rank", 0},
    {"command", "Command", HR_KIND_TEXT, "Its command line", 0},
    {"started", "Started", HR_KIND_TEXT, "In UTC", 0},
    {"type", "Type", HR_KIND_TEXT, "The kinds of parallelism that were seen", 0},
    {"ranks", "Processes", HR_KIND_COUNT, "Those that were observed", 0},
    {"threads", "Threads", HR_KIND_COUNT, "Counted threads of all ranks", 0},
    {"compilation_options", "Compilation options", HR_KIND_TEXT, "Of the hottest source file", 0},
    {"mpi_library", "MPI library", HR_KIND_TEXT, "As it names itself", 0},
    {"tool_version", "Headroom version", HR_KIND_TEXT, "The one that measured the run", 0},
    {"tool_build", "Headroom build", HR_KIND_TEXT, "Build id of the library that measured it", 0},
    {"nodes", "Nodes", HR_KIND_COUNT, "Hosts that the ranks ran on", 0},
    {0}};

static const struct hr_field machine_fields[] = {
    {"host", "Machine", HR_KIND_TEXT, "The first node of its kind", 0},
    {"architecture", "Architecture", HR_KIND_TEXT, "Instruction set", HR_OPTIONAL},
    {"microarchitecture", "Micro-architecture", HR_KIND_TEXT, "From the CPU's family and model", 0},
    {"model_name", "CPU model", HR_KIND_TEXT, "As it names itself", 0},
    {"sockets", "Sockets", HR_KIND_COUNT, "In one node", 0},
    {"cores_per_socket", "Cores per socket", HR_KIND_COUNT, "Whether the job may use them or not",
     0},
    {"cores", "Cores", HR_KIND_COUNT, "In one node", HR_OPTIONAL},
    {"numa_domains", "NUMA domains", HR_KIND_COUNT, "In one node", HR_OPTIONAL},
    {"hyperthreading", "Hyperthreading", HR_KIND_FLAG, "Whether a core has several PUs",
     HR_OPTIONAL},
    {"vector_isa", "Vector units", HR_KIND_TEXT, "The widest usable extension", HR_OPTIONAL},
    {"l1d_bytes", "L1 data cache", HR_KIND_BYTES, "Size of one", HR_OPTIONAL},
    {"l2_bytes", "L2 cache", HR_KIND_BYTES, "Size of one", HR_OPTIONAL},
    {"l3_bytes", "L3 cache", HR_KIND_BYTES, "Size of one", HR_OPTIONAL},
    {"memory_bytes", "Memory", HR_KIND_BYTES, "Of that node", HR_OPTIONAL},
    {"max_frequency_ghz", "Highest frequency (GHz)", HR_KIND_NUMBER, "From cpufreq", HR_OPTIONAL},
    {"frequency_driver", "Frequency driver", HR_KIND_TEXT, "From cpufreq", HR_OPTIONAL},
    {"frequency_governor", "Frequency governor", HR_KIND_TEXT, "From cpufreq", HR_OPTIONAL},
    {"huge_pages", "Huge pages", HR_KIND_TEXT, "Transparent huge pages: always, madvise or never",
     HR_OPTIONAL},
    {"os", "OS", HR_KIND_TEXT, "Kernel name, release and build", HR_OPTIONAL},
    {"analysis_architecture", "Architecture for analysis", HR_KIND_TEXT,
     "What the loops are decoded as", HR_OPTIONAL},
    {"analysis_cpu", "CPU for analysis", HR_KIND_TEXT, "The model that llvm-mca is asked for",
     HR_OPTIONAL},
    {0}};

static void put_start(struct hr_section *record, double unix_s) {
    g_autoptr(GDateTime) start =
        unix_s > 0 && unix_s < 1e11 ? g_date_time_new_from_unix_utc((gint64)unix_s) : NULL;
    g_autofree char *text = start ? g_date_time_format(start, "%Y-%m-%dT%H:%M:%SZ") : NULL;
    hr_put_text(record, text);
}

static void put_type(struct hr_section *record, const struct hr_run_model *run) {
    bool openmp = run->profile.regions.count > 0, pthreads = false;
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_thread *row = run->threads[i].row;
        openmp |= row->team_member || row->role == HR_ROLE_OPENMP;
        pthreads |= run->threads[i].counted && row->role == HR_ROLE_PROGRAM && !row->team_member;
    }
    g_autofree char *kinds = g_strconcat(run->uses_mpi ? " + MPI" : "", openmp ? " + OpenMP" : "",
                                         pthreads ? " + pthreads" : "", NULL);
    hr_put_text(record, *kinds ? kinds + strlen(" + ") : "serial");
}

static void put_compilation_options(struct hr_section *record, const struct hr_build *build) {
    const struct hr_flags *flags = build->count ? &build->sources[0].flags : NULL;
    if (flags && *flags->compiler)
        hr_put_format(record, "%s%s%s", flags->compiler, *flags->options ? " " : "",
                      flags->options);
    else
        hr_put_null(record);
}

static const char *tool_build(const struct hr_profile *profile) {
    HR_EACH(module, profile, modules)
        if (strstr(module->path, "/libheadroom"))
            return module->build_id;
    return "";
}

static void put_run(struct hr_section *record, const struct hr_run_model *run) {
    hr_put_known_text(record, run->info->name);
    hr_put_known_text(record, run->info->comment);
    hr_put_known_text(record, run->ranks[0].row->program);
    hr_put_known_text(record, run->info->command);
    put_start(record, run->info->start_unix_s);
    put_type(record, run);
    hr_put_integer(record, (int64_t)run->rank_count);
    hr_put_known_integer(record, run->timed ? (int64_t)run->counted_threads : -1);
    put_compilation_options(record, hr_build_of(run));
    hr_put_known_text(record, run->info->mpi_library);
    hr_put_known_text(record, run->info->tool_version);
    hr_put_known_text(record, tool_build(&run->profile));
    hr_put_integer(record, run->hosts->len);
}

static void put_positive(struct hr_section *section, int64_t value) {
    hr_put_known_integer(section, value > 0 ? value : -1);
}

static void put_machine(struct hr_section *section, const struct hr_run_model *run,
                        const struct hr_node *node) {
    const struct hr_topology *topology = hr_topology_of(run, node->machine);
    const struct hr_machine *machine = topology->machine;
    const struct hr_microarchitecture *known = hr_microarchitecture(machine);
    int cores = topology->counts[HR_LEVEL_CORE], sockets = topology->counts[HR_LEVEL_SOCKET];
    hr_put_known_text(section, node->host);
    hr_put_known_text(section, machine->architecture);
    hr_put_text(section, known ? known->name : NULL);
    hr_put_known_text(section, machine->model_name);
    put_positive(section, sockets);
    put_positive(section, sockets ? cores / sockets : 0);
    put_positive(section, cores);
    put_positive(section, topology->counts[HR_LEVEL_NUMA]);
    hr_put_known_integer(section, cores ? topology->counts[HR_LEVEL_PU] > cores : -1);
    hr_put_known_text(section, machine->vector_isa);
    put_positive(section, machine->l1d_bytes);
    put_positive(section, machine->l2_bytes);
    put_positive(section, machine->l3_bytes);
    put_positive(section, node->memory_bytes);
    hr_put_number(section, machine->max_frequency_hz > 0 ? machine->max_frequency_hz / 1e9 : NAN);
    hr_put_known_text(section, machine->frequency_driver);
    hr_put_known_text(section, machine->frequency_governor);
    hr_put_known_text(section, machine->huge_pages);
    hr_put_known_text(section, machine->os);
    hr_put_text(section, strcmp(machine->architecture, "x86_64") == 0 ? "x86_64" : NULL);
    hr_put_text(section, known ? known->target : NULL);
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

static void add_kinds_of_node(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "machines", "Kinds of node",
                                            "The run's nodes are not all alike", machine_fields);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    HR_EACH(node, &run->profile, nodes)
        if (g_hash_table_add(seen, &node->machine))
            put_machine(table, run, node);
    table->data_only = hr_row_count(table) < 2;
    explain_machine(table);
}

void hr_view_experiment(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *record = hr_add_record(document, "experiment", "Experiment summary",
                                              "What ran, and on what", run_fields);
    hr_add_fields(record, NULL, machine_fields);
    put_run(record, run);
    hr_explain_null(record, "compilation_options",
                    "the hottest user code does not name its compiler. Build it with -g.");
    if (run->profile.nodes.count > 0) {
        put_machine(record, run, run->profile.nodes.rows);
        explain_machine(record);
    }
    for (const struct hr_field *field = machine_fields; !run->profile.nodes.count && field->key;
         field++) {
        hr_put_null(record);
        hr_explain_null(record, field->key, "the profile describes no node.");
    }
    add_kinds_of_node(run, document);
}
