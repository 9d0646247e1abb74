#include "postproc/analysis/sets/settings.h"

#include "postproc/util/paths.h"

static const char PRELOAD[] = "LD_PRELOAD", PROCESSOR[] = "CPU model";
static const char UNSET[] = "(unset)", UNKNOWN[] = "(not recorded)";

/* These tell one job from another, or are a launcher's notes to its ranks. */
static bool is_bookkeeping(const char *name) {
    return g_regex_match_simple("^(SLURM_|HEADROOM_|I_MPI_(INFO|PIN_INFO|PIN_MAPPING|HYDRA)|"
                                "OMPI_MCA_(shmem_RUNTIME|num_procs|cpu_type|mpi_oversubscribe))|"
                                "HOSTNAME",
                                name, G_REGEX_RAW, 0);
}

static const char *without_our_library(const char *preloads) {
    g_auto(GStrv) libraries = g_strsplit_set(preloads, ": ", -1);
    g_autoptr(GString) kept = g_string_new("");
    for (char **library = libraries; *library; library++)
        if (**library && !g_str_has_prefix(hr_file_name(*library), "libheadroom"))
            g_string_append_printf(kept, "%s%s", kept->len ? ":" : "", *library);
    return g_intern_string(kept->len ? kept->str : UNSET);
}

static void set(GHashTable *settings, const char *name, const char *value) {
    g_hash_table_insert(settings, (void *)g_intern_string(name), (void *)g_intern_string(value));
}

GHashTable *hr_recorded_settings(const struct hr_run_model *run) {
    GHashTable *settings = g_hash_table_new(NULL, NULL);
    /* It names our own library at least, so a profile without it is from before it was recorded. */
    set(settings, PRELOAD, UNKNOWN);
    HR_EACH(setting, &run->profile, settings)
        if (g_str_equal(setting->name, PRELOAD))
            set(settings, PRELOAD, without_our_library(setting->value));
        else if (!is_bookkeeping(setting->name))
            set(settings, setting->name, setting->value);
    const char *model = run->profile.machines.count ? run->profile.machines.rows->model_name : "";
    set(settings, PROCESSOR, *model ? model : UNKNOWN);
    return settings;
}

static const char *value_in(const struct hr_digest *run, const char *name) {
    const char *value = g_hash_table_lookup(run->settings, name);
    return value ? value : g_intern_string(UNSET);
}

const char *hr_setting_in(const GPtrArray *repeats, const char *name) {
    for (guint i = 1; i < repeats->len; i++)
        if (value_in(repeats->pdata[i], name) != value_in(repeats->pdata[0], name))
            return g_intern_string("(varies)");
    return repeats->len ? value_in(repeats->pdata[0], name) : NULL;
}

/* What was not recorded differs only from a library that is known to have been preloaded. */
static bool differs(const GPtrArray *runs, const char *name) {
    const char *seen = NULL;
    for (guint i = 0; i < runs->len; i++) {
        const char *value = value_in(runs->pdata[i], name);
        if (g_str_equal(value, UNKNOWN) && !g_str_equal(name, PRELOAD))
            continue;
        value = g_str_equal(value, UNKNOWN) ? UNSET : value;
        if (seen && !g_str_equal(seen, value))
            return true;
        seen = value;
    }
    return false;
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *hr_differing_settings(GPtrArray *const *sets, size_t count) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_extend(runs, sets[i], NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < runs->len; i++) {
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, ((struct hr_digest *)runs->pdata[i])->settings);
        for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
            if (g_hash_table_add(seen, name) && differs(runs, name))
                g_ptr_array_add(names, name);
    }
    g_ptr_array_sort(names, by_text);
    return names;
}

bool hr_is_apart_from_layout(const char *name) {
    return g_str_equal(name, PRELOAD) || g_str_equal(name, PROCESSOR) ||
           g_regex_match_simple("MALLOC|HUGETLB|GLIBC_TUNABLES", name, G_REGEX_RAW, 0);
}
