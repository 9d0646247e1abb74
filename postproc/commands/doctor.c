#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "postproc/isa/isa.h"
#include "postproc/isa/mca.h"
#include "postproc/launch/measure_node.h"
#include "postproc/launch/mpi_library.h"
#include "postproc/launch/preload.h"

struct check {
    const char *topic, *status, *text; /* Interned. */
};

static void add_check(GArray *checks, const char *topic, const char *status, const char *text) {
    struct check check = {g_intern_string(topic), g_intern_string(status), g_intern_string(text)};
    g_array_append_val(checks, check);
}

/* A probe prints lines of topic, status and text, separated by tabs. */
static void check_with_probe(GArray *checks, const char *relative, char **arguments) {
    struct hr_error error;
    g_autofree char *probe = hr_runtime_path(relative, &error);
    if (!probe) {
        add_check(checks, "probe", "missing", error.message);
        return;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, probe);
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_autofree char *out = NULL, *complaints = NULL;
    g_autoptr(GError) failure = NULL;
    int status;
    if (g_spawn_sync(NULL, command, NULL, G_SPAWN_DEFAULT, NULL, NULL, &out, &complaints, &status,
                     &failure))
        g_spawn_check_wait_status(status, &failure);
    g_auto(GStrv) lines = g_strsplit(out ? out : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, "\t", 3);
        if (g_strv_length(parts) == 3)
            add_check(checks, parts[0], parts[1], parts[2]);
    }
    if (failure) {
        hr_fail(&error, "%s failed: %s. %s", probe, failure->message, complaints ? complaints : "");
        add_check(checks, "probe", "missing", g_strchomp(error.message));
    }
}

#define MPI_PROBE "lib/headroom/headroom-mpi"

static void check_mpi_of(GArray *checks, const char *path) {
    struct hr_error error;
    g_autofree char *topic = g_strdelimit(g_path_get_basename(path), "\t\n", ' ');
    g_auto(GStrv) libraries = hr_mpi_libraries_of(path, &error);
    if (!libraries) {
        add_check(checks, topic, "limited", error.message);
        return;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, topic);
    g_strv_builder_addv(words, (const char **)libraries);
    g_auto(GStrv) arguments = g_strv_builder_end(words);
    check_with_probe(checks, MPI_PROBE, arguments);
}

/* The files that the operands name, or else the mpirun on the path, if there is one. */
static GStrv find_programs(int count, char **operands, struct hr_error *error) {
    g_autoptr(GStrvBuilder) programs = g_strv_builder_new();
    for (int i = 0; i < count; i++) {
        bool is_here = g_file_test(operands[i], G_FILE_TEST_IS_REGULAR);
        g_autofree char *path = is_here ? g_canonicalize_filename(operands[i], NULL)
                                        : g_find_program_in_path(operands[i]);
        if (!path) {
            hr_fail(error, "there is no program or library %s", operands[i]);
            return NULL;
        }
        g_strv_builder_add(programs, path);
    }
    g_autofree char *mpirun = count ? NULL : g_find_program_in_path("mpirun");
    if (mpirun)
        g_strv_builder_add(programs, mpirun);
    return g_strv_builder_end(programs);
}

static void check_runtime(GArray *checks, char **programs) {
    struct hr_error error;
    g_autofree char *library = hr_runtime_path("lib/libheadroom.so", &error);
    g_auto(GStrv) environment = NULL;
    if (!library) {
        add_check(checks, "runtime", "missing", error.message);
        return;
    }
    if (!hr_add_preload(&environment, &error))
        add_check(checks, "runtime", "missing", error.message);
    else if (strchr(library, ' '))
        add_check(checks, "runtime", "limited",
                  "LD_PRELOAD cannot name a path with a space, so use `headroom run`");
    else
        add_check(checks, "runtime", "ok", library);
    check_with_probe(checks, MPI_PROBE, (char *[]){NULL});
    for (; *programs; programs++)
        check_mpi_of(checks, *programs);
    check_with_probe(checks, "lib/headroom/headroom-probe", (char *[]){NULL});
}

/* Takes over `path`. */
static void check_program(GArray *checks, const char *topic, char *path, const char *without) {
    add_check(checks, topic, path ? "ok" : "missing", path ? path : without);
    g_free(path);
}

static void check_loop_tools(GArray *checks) {
    if (!hr_isa_has_decoder) {
        add_check(checks, "loops", "missing",
                  "This Headroom was " HR_BUILT_WITHOUT_LOOPS ", which `headroom count` needs too");
        return;
    }
    check_program(checks, "llvm-mca", hr_mca_find(),
                  "Install LLVM to get cycles and speedups for loops");
    check_program(checks, "valgrind", g_find_program_in_path("valgrind"),
                  "Install Valgrind to use `headroom count`");
}

static void add_checks(struct hr_document *document, char **programs) {
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct check));
    check_runtime(list, programs);
    check_loop_tools(list);
    const struct check *checks = (void *)list->data;
    struct hr_section *table =
        hr_add_table(document, "checks", "What can be measured here",
                     "One row for each thing that Headroom relies on", list->len);
    HR_ADD_COLUMN(table, "topic", checks[row].topic, "Topic", HR_KIND_TEXT, "What was checked", 0);
    HR_ADD_COLUMN(table, "status", checks[row].status, "Status", HR_KIND_TEXT,
                  "ok, limited or missing", 0);
    HR_ADD_COLUMN(table, "text", checks[row].text, "Details", HR_KIND_TEXT,
                  "What was found, and how to get what is lacking", 0);
}

static bool add_node_rates(struct hr_document *document, struct hr_error *error) {
    static const char *const keys[] = {NULL, "core_l2_gb_per_s", "core_l3_gb_per_s",
                                       "core_memory_gb_per_s"};
    struct hr_machine_rates rates;
    if (!hr_measure_node(&rates, error)) {
        hr_machine_rates_clear(&rates);
        return false;
    }
    struct hr_section *record =
        hr_add_record(document, "node_rates", "How fast this node is",
                      "Bandwidths of a triad, in which a stored byte counts twice");
    HR_ADD_COLUMN(record, "clock_ghz", rates.clock_hz / 1e9, "Clock (GHz)", HR_KIND_NUMBER,
                  "With one core busy", 0);
    for (enum hr_data_level level = HR_IN_L2; level < HR_DATA_LEVEL_COUNT; level++)
        HR_ADD_COLUMN(record, keys[level], rates.core_bytes_per_s[level] / 1e9,
                      hr_printed(document, "One core from %s (GB/s)", hr_data_level_names[level]),
                      HR_KIND_NUMBER, "With the other cores idle", 0);
    HR_ADD_COLUMN(record, "node_memory_gb_per_s", rates.node_bytes_per_s / 1e9,
                  "All cores from memory (GB/s)", HR_KIND_NUMBER, "A thread on each core", 0);
    hr_explain_null(record, NULL, "this process may use only some of the cores; ask for them all");
    HR_ADD_COLUMN(record, "file", rates.path, "Kept in", HR_KIND_TEXT,
                  "Reports on runs on such a node read it", 0);
    hr_machine_rates_clear(&rates);
    return true;
}

int hr_command_doctor(int argc, char **argv) {
    gboolean measures = FALSE;
    const GOptionEntry entries[] = {
        {"measure", 0, 0, G_OPTION_ARG_NONE, &measures,
         "Also time this node's caches and memory for 3 seconds, and keep that for reports", NULL},
        {0}};
    const struct hr_command_help help = {
        "[PROGRAM...]", "Say what can be measured on this machine, and why not the rest.",
        "It lists the MPI plugins, and says which one each PROGRAM, MPI library or launcher\n"
        "would get; by default, the mpirun on the path.\n"
        "On a cluster, run it on a compute node: srun -n 1 headroom doctor",
        entries, false};
    g_auto(hr_output) output = {0};
    struct hr_error error;
    if (!hr_parse_arguments(&help, &argc, &argv, &output, &error))
        return hr_complain("%s", error.message);
    if (output.view)
        return hr_complain("doctor has no views; see `headroom doctor --help`");
    g_auto(GStrv) programs = find_programs(argc, argv, &error);
    if (!programs)
        return hr_complain("%s", error.message);
    g_autoptr(hr_document) document = hr_document_new("doctor", "What can be measured here");
    add_checks(document, programs);
    if (measures && !add_node_rates(document, &error))
        return hr_complain("%s", error.message);
    output.all = TRUE;
    return hr_output_write(&output, document, &error) ? HR_EXIT_OK
                                                      : hr_complain("%s", error.message);
}
