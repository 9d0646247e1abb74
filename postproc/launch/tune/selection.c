#include "postproc/launch/tune/selection.h"

#include "postproc/analysis/tuning/facts.h"
#include "postproc/analysis/tuning/settings.h"
#include "postproc/launch/tune/libraries.h"
#include "postproc/util/paths.h"

#include <math.h>
#include <stdlib.h>

GPtrArray *hr_load_candidates(char **files, struct hr_error *error) {
    g_autoptr(GPtrArray) table = g_ptr_array_new_with_free_func(hr_candidate_free);
    g_autofree char *ours = hr_installed_path("share/headroom/candidates.txt");
    g_autofree char *site = hr_installed_path("etc/headroom/candidates.txt");
    g_autofree char *user =
        g_build_filename(g_get_user_config_dir(), "headroom", "candidates.txt", NULL);
    bool read =
        hr_read_candidates(ours, table, error) &&
        (!g_file_test(site, G_FILE_TEST_EXISTS) || hr_read_candidates(site, table, error)) &&
        (!g_file_test(user, G_FILE_TEST_EXISTS) || hr_read_candidates(user, table, error));
    for (; read && files && *files; files++)
        read = hr_read_candidates(*files, table, error);
    return read ? g_steal_pointer(&table) : NULL;
}

static bool fail_to_find(const GPtrArray *table, const char *name, struct hr_error *error) {
    g_autoptr(GString) names = g_string_new("all");
    for (guint i = 0; i < table->len; i++)
        g_string_append_printf(names, ", %s", ((struct hr_candidate *)table->pdata[i])->name);
    return hr_fail(error, "there is no candidate \"%.100s\"; choose from %s", name, names->str);
}

bool hr_insist_on_candidates(GPtrArray *table, const char *list, struct hr_error *error) {
    g_auto(GStrv) names = g_strsplit_set(list, ", ", -1);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    bool all = false;
    for (char **name = names; *name; name++) {
        struct hr_candidate *candidate = hr_find_candidate(table, *name);
        if (candidate)
            g_ptr_array_add(named, candidate);
        else if (!g_ascii_strcasecmp(*name, "all"))
            all = true;
        else if (**name)
            return fail_to_find(table, *name, error);
    }
    if (!all && !named->len)
        return fail_to_find(table, list, error);
    for (guint i = table->len; i-- > 0;) {
        struct hr_candidate *candidate = table->pdata[i];
        candidate->insisted =
            g_ptr_array_find(named, candidate, NULL) ? HR_BY_NAME : HR_IF_IT_APPLIES;
        if (!all && candidate->insisted != HR_BY_NAME)
            g_ptr_array_remove_index(table, i);
    }
    return true;
}

/* False if one of them stands for a value that is not known. */
static bool fill_placeholders(struct hr_candidate *candidate, const struct hr_run_model *run) {
    const struct {
        const char *text;
        int count;
    } placeholders[] = {{"{cores}", hr_cores_of_a_rank(run)},
                        {"{threads}", hr_threads_of_a_rank(run)},
                        {"{threads/2}", hr_threads_of_a_rank(run) / 2}};
    bool known = true;
    for (char **setting = candidate->settings; *setting; setting++) {
        GString *filled = g_string_new(*setting);
        for (size_t i = 0; i < G_N_ELEMENTS(placeholders); i++) {
            g_autofree char *count = g_strdup_printf("%d", placeholders[i].count);
            if (g_string_replace(filled, placeholders[i].text, count, 0) && !placeholders[i].count)
                known = false;
        }
        g_autofree char *variable = g_strndup(*setting, strcspn(*setting, "="));
        g_autofree char *advised = hr_advised_value(run, variable);
        if (g_string_replace(filled, "{advised}", advised ? advised : "", 0) && !advised)
            known = false;
        g_free(*setting);
        *setting = g_string_free(filled, false);
    }
    return known;
}

enum preload { PRELOAD_READY, PRELOAD_ABSENT, PRELOAD_IN_USE };

/* Puts paths in place of the names in its LD_PRELOAD. */
static enum preload find_preloads(struct hr_candidate *candidate, const struct hr_run_model *run) {
    const char *wanted = g_environ_getenv(candidate->settings, "LD_PRELOAD");
    if (!wanted || !*wanted)
        return PRELOAD_READY;
    g_auto(GStrv) libraries = g_strsplit_set(wanted, ": ", -1);
    for (char **library = libraries; *library; library++) {
        char *path = **library ? hr_find_library(*library) : g_strdup("");
        if (!path)
            return PRELOAD_ABSENT;
        g_free(*library);
        *library = path;
        g_autofree char *real = realpath(path, NULL);
        if (real && !candidate->insisted && hr_runs_library(run, real))
            return PRELOAD_IN_USE;
    }
    g_autofree char *paths = g_strjoinv(":", libraries);
    candidate->settings = g_environ_setenv(candidate->settings, "LD_PRELOAD", paths, true);
    return PRELOAD_READY;
}

static bool changes_anything(const struct hr_candidate *candidate, const struct hr_run_model *run,
                             char **environment) {
    g_auto(GStrv) names = hr_setting_names(candidate->settings);
    g_autofree char *threads = g_strdup_printf("%d", hr_threads_of_a_rank(run));
    for (char **name = names; *name; name++) {
        const char *old = g_environ_getenv(environment, *name);
        const char *new = g_environ_getenv(candidate->settings, *name);
        if (!old && g_str_equal(*name, "OMP_NUM_THREADS"))
            old = threads;
        if (!old || (hr_list_variable(*name) ? !strstr(old, new) : !g_str_equal(old, new)))
            return true;
    }
    return false;
}

static bool is_duplicate(const struct hr_candidate *candidate, const GPtrArray *tried) {
    for (guint i = 0; i < tried->len; i++)
        if (g_strv_equal((const char *const *)candidate->settings,
                         (const char *const *)((struct hr_candidate *)tried->pdata[i])->settings))
            return true;
    return false;
}

static bool is_wanted(struct hr_candidate *candidate, const struct hr_run_model *run,
                      const struct hr_subject *subject) {
    bool is_suggested = hr_suggest(run, candidate);
    /* With layouts, the number of threads is theirs to set. */
    if (subject->layouts && g_environ_getenv(candidate->settings, "OMP_NUM_THREADS"))
        return false;
    return candidate->insisted == HR_BY_NAME ||
           ((is_suggested || candidate->insisted) && hr_needs_are_met(run, candidate));
}

/* Best prediction first. Then come the user's own, other cures of a finding, and the rest. */
static double promise_of(const struct hr_candidate *candidate) {
    double predicted =
        isnan(candidate->predicted) ? sqrt(candidate->predicted_high) : candidate->predicted;
    if (predicted > 1)
        return predicted;
    if (!*candidate->cures && !*candidate->when)
        return 1;
    const char *reason = candidate->reason;
    return reason && g_strv_contains((const char *const *)candidate->cures, reason) ? 0.5 : 0;
}

static int by_promise(const void *left, const void *right) {
    double a = promise_of(*(struct hr_candidate *const *)left);
    double b = promise_of(*(struct hr_candidate *const *)right);
    return (a < b) - (a > b);
}

bool hr_select_candidates(GPtrArray *table, const struct hr_run_model *run,
                          struct hr_subject *subject, GPtrArray *absent, GPtrArray *skipped,
                          struct hr_error *error) {
    g_auto(GStrv) environment = hr_environment_of(subject, 0);
    for (guint i = 0; subject->layouts && i < subject->layouts->len; i++) {
        struct hr_job_layout layout = g_array_index(subject->layouts, struct hr_job_layout, i);
        if (layout.ranks != subject->baseline.ranks || layout.threads != subject->baseline.threads)
            g_ptr_array_add(subject->tried, hr_layout_candidate(subject, layout));
    }
    while (table->len) {
        struct hr_candidate *candidate = g_ptr_array_steal_index(table, 0);
        const char *obstacle = NULL;
        enum preload preload = PRELOAD_READY;
        if (!is_wanted(candidate, run, subject))
            obstacle = "the layouts set the number of threads"; /* If it was named. */
        else if (!fill_placeholders(candidate, run))
            obstacle = "the profile gives no value for its placeholder";
        else if ((preload = find_preloads(candidate, run)) != PRELOAD_READY)
            obstacle = "its library is in use already";
        else if (!changes_anything(candidate, run, environment))
            obstacle = "the baseline has its settings already";
        else if (is_duplicate(candidate, subject->tried))
            obstacle = "another candidate has the same settings";
        if (preload == PRELOAD_ABSENT)
            g_ptr_array_add(absent, g_strdup(candidate->name));
        else if (obstacle && candidate->insisted == HR_BY_NAME)
            g_ptr_array_add(skipped,
                            g_strdup_printf("%s was not tried, as %s.", candidate->name, obstacle));
        if (obstacle)
            hr_candidate_free(candidate);
        else
            g_ptr_array_add(subject->tried, candidate);
    }
    g_ptr_array_sort(subject->tried, by_promise);
    return subject->tried->len <= HR_MAX_TRIED ||
           hr_fail(error, "%u candidates apply, and at most %d can be tried: name some with --try",
                   subject->tried->len, HR_MAX_TRIED);
}
