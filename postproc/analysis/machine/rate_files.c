/* Keeps measured rates in a key file for each kind of node. A report takes a file only if its
 * [node] is the node in the profile, so it does not matter where the report is made. */
#include "postproc/analysis/machine/rates.h"

#include <errno.h>
#include <math.h>

#define FOLDER "headroom/machines"
#define SUFFIX ".ini"

/* Nodes of one kind differ a little in the memory that the kernel leaves them. */
static const double MEMORY_TOLERANCE = 0.05;
static const double GIB = 1 << 30;

static GKeyFile *describe(struct hr_node_kind kind) {
    const struct hr_machine *machine = kind.topology->machine;
    GKeyFile *file = g_key_file_new();
    g_autofree char *name = g_strstrip(g_utf8_make_valid(machine->model_name, -1));
    g_key_file_set_string(file, "node", "cpu", name);
    g_key_file_set_integer(file, "node", "family", machine->family);
    g_key_file_set_integer(file, "node", "model", machine->model);
    g_key_file_set_integer(file, "node", "sockets", kind.topology->counts[HR_LEVEL_SOCKET]);
    g_key_file_set_integer(file, "node", "numa_domains", kind.topology->counts[HR_LEVEL_NUMA]);
    g_key_file_set_integer(file, "node", "cores", kind.topology->counts[HR_LEVEL_CORE]);
    g_key_file_set_int64(file, "node", "l3_bytes", machine->l3_bytes);
    return file;
}

static bool is_about(GKeyFile *file, struct hr_node_kind kind) {
    g_autoptr(GKeyFile) wanted = describe(kind);
    g_auto(GStrv) keys = g_key_file_get_keys(wanted, "node", NULL, NULL);
    for (char **key = keys; *key; key++) {
        g_autofree char *ours = g_key_file_get_string(wanted, "node", *key, NULL);
        g_autofree char *theirs = g_key_file_get_string(file, "node", *key, NULL);
        if (!theirs || g_strcmp0(ours, g_strstrip(theirs)) != 0)
            return false;
    }
    double memory_bytes = g_key_file_get_double(file, "node", "memory_bytes", NULL);
    return fabs(memory_bytes / (double)kind.memory_bytes - 1) <= MEMORY_TOLERANCE;
}

enum { RATE_COUNT = 5 };
struct rate {
    const char *key;
    double *value; /* In a file, a thousand millionth of it. */
};

static void list_rates(struct hr_machine_rates *rates, struct rate list[RATE_COUNT]) {
    list[0] = (struct rate){"clock_ghz", &rates->clock_hz};
    list[1] = (struct rate){"core_l2_gb_per_s", &rates->core_bytes_per_s[HR_IN_L2]};
    list[2] = (struct rate){"core_l3_gb_per_s", &rates->core_bytes_per_s[HR_IN_L3]};
    list[3] = (struct rate){"core_memory_gb_per_s", &rates->core_bytes_per_s[HR_IN_MEMORY]};
    list[4] = (struct rate){"node_memory_gb_per_s", &rates->node_bytes_per_s};
}

/* Changes nothing unless every rate is good. Only the node's may be left out. */
static bool read_rates(GKeyFile *file, struct hr_machine_rates *rates, struct hr_error *error) {
    static const double LEAST = 0.01, MOST = 1e6;
    struct hr_machine_rates read = *rates;
    struct rate list[RATE_COUNT];
    list_rates(&read, list);
    for (struct rate *rate = list; rate < list + RATE_COUNT; rate++) {
        if (rate->value == &read.node_bytes_per_s &&
            !g_key_file_has_key(file, "rates", rate->key, NULL))
            continue;
        double value = g_key_file_get_double(file, "rates", rate->key, NULL);
        if (!(value >= LEAST && value <= MOST))
            return hr_fail(error, "%s in [rates] must be a number from %g to %.0f", rate->key,
                           LEAST, MOST);
        *rate->value = value * 1e9;
    }
    *rates = read;
    return true;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void list_files(const char *data_folder, GPtrArray *paths) {
    g_autofree char *folder = g_build_filename(data_folder, FOLDER, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    guint first = paths->len;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, SUFFIX) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    if (paths->len > first)
        qsort(paths->pdata + first, paths->len - first, sizeof *paths->pdata, compare_names);
}

GPtrArray *hr_rate_files(void) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    list_files(g_get_user_data_dir(), paths);
    for (const char *const *folder = g_get_system_data_dirs(); *folder; folder++)
        list_files(*folder, paths);
    return paths;
}

char *hr_load_rates(struct hr_node_kind kind, struct hr_machine_rates *rates) {
    g_autoptr(GPtrArray) paths = hr_rate_files();
    char *complaint = NULL;
    for (guint i = 0; i < paths->len && !rates->path; i++) {
        g_autoptr(GKeyFile) file = g_key_file_new();
        g_autoptr(GError) failure = NULL;
        struct hr_error error;
        if (g_key_file_load_from_file(file, paths->pdata[i], G_KEY_FILE_NONE, &failure) &&
            !is_about(file, kind))
            continue;
        if (!failure && read_rates(file, rates, &error)) {
            rates->path = g_strdup(paths->pdata[i]);
            rates->date = g_key_file_get_string(file, "rates", "date", NULL);
        } else if (!complaint) {
            complaint = g_strdup_printf("%s was passed over: %s.", (char *)paths->pdata[i],
                                        failure ? failure->message : error.message);
        }
    }
    return complaint;
}

static char *file_name_for(struct hr_node_kind kind) {
    const struct hr_topology *topology = kind.topology;
    char *name = g_strdup_printf("%.60s-%d.%d-%dcores-%dnuma-%.0fGiB" SUFFIX,
                                 topology->machine->model_name, topology->machine->family,
                                 topology->machine->model, topology->counts[HR_LEVEL_CORE],
                                 topology->counts[HR_LEVEL_NUMA], (double)kind.memory_bytes / GIB);
    return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
}

bool hr_save_rates(struct hr_node_kind kind, struct hr_machine_rates *rates,
                   struct hr_error *error) {
    g_autoptr(GKeyFile) file = describe(kind);
    g_key_file_set_int64(file, "node", "memory_bytes", kind.memory_bytes);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    rates->date = g_date_time_format(now, "%F");
    g_key_file_set_string(file, "rates", "date", rates->date);
    struct rate list[RATE_COUNT];
    list_rates(rates, list);
    for (struct rate *rate = list; rate < list + RATE_COUNT; rate++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        if (!isnan(*rate->value))
            g_key_file_set_value(file, "rates", rate->key,
                                 g_ascii_formatd(text, sizeof text, "%.2f", *rate->value / 1e9));
    }
    g_autofree char *folder = g_build_filename(g_get_user_data_dir(), FOLDER, NULL);
    g_autofree char *name = file_name_for(kind);
    rates->path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) failure = NULL;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return hr_fail(error, "cannot make %s: %s", folder, g_strerror(errno));
    return g_key_file_save_to_file(file, rates->path, &failure) ||
           hr_fail(error, "%s", failure->message);
}
