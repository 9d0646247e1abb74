#include "postproc/analysis/code/scripts.h"

#include "postproc/analysis/code/build.h"
#include "postproc/analysis/code/functions.h"
#include "postproc/util/paths.h"

static const double LARGE_SHARE = 0.2;

const char *hr_why_nothing_to_rebuild(const struct hr_run_model *run) {
    const char *trouble = hr_run_note(run, "python");
    if ((!trouble && run->profile.named_code.count == 0) || hr_build_of(run)->count > 0)
        return NULL;
    return trouble ? trouble : "The program is Python or generated code, not compiled code.";
}

/* `solver` of .../site-packages/solver/grid.py, or NULL. */
static char *package_of(const struct hr_library *library) {
    static const char mark[] = "-packages/";
    const char *start = strstr(library->path, mark);
    if (!start || library->category != HR_CATEGORY_SYSTEM)
        return NULL;
    start += strlen(mark);
    size_t length = strspn(start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    return length ? g_strndup(start, length) : NULL;
}

char *hr_busy_package(const struct hr_run_model *run, double *share) {
    const struct hr_functions *functions = hr_functions_of(run);
    g_autoptr(GHashTable) shares = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    char *busiest = NULL;
    *share = LARGE_SHARE;
    for (size_t i = 0; i < functions->library_count; i++) {
        g_autofree char *package = package_of(functions->libraries[i].library);
        if (!package)
            continue;
        double *sum = g_hash_table_lookup(shares, package);
        if (!sum)
            g_hash_table_insert(shares, g_strdup(package), sum = g_new0(double, 1));
        *sum += functions->libraries[i].coverage;
        if (*sum > *share) {
            *share = *sum;
            g_free(busiest);
            busiest = g_steal_pointer(&package);
        }
    }
    return busiest;
}

bool hr_is_main_script(const struct hr_profile *profile, const struct hr_library *library) {
    if (library->category != HR_CATEGORY_USER || !hr_is_python_file(library->name))
        return false;
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(profile->run.rows->command, NULL, &words, NULL))
        return false;
    for (char **word = words; *word; word++)
        if (hr_is_python_file(*word))
            return strcmp(hr_file_name(*word), library->name) == 0;
    return false;
}
