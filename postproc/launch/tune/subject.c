#include "postproc/launch/tune/subject.h"

#include "postproc/analysis/tuning/settings.h"
#include "postproc/launch/preload.h"
#include "postproc/util/paths.h"

#include <stdlib.h>

static void drop_own_preload(void) {
    const char *preloaded = g_getenv("LD_PRELOAD");
    if (!preloaded || !strstr(preloaded, "libheadroom.so"))
        return;
    g_auto(GStrv) libraries = g_strsplit_set(preloaded, ": ", -1);
    g_autoptr(GString) others = g_string_new("");
    for (char **library = libraries; *library; library++)
        if (**library && !g_str_has_prefix(hr_file_name(*library), "libheadroom.so"))
            g_string_append_printf(others, "%s%s", others->len ? ":" : "", *library);
    if (others->len)
        g_setenv("LD_PRELOAD", others->str, true);
    else
        g_unsetenv("LD_PRELOAD");
}

static bool has_placeholders(const char *const *command) {
    g_autoptr(GPtrArray) filled = g_ptr_array_new_null_terminated(0, g_free, true);
    hr_append_filled(filled, command, (struct hr_job_layout){1, 1});
    return !g_strv_equal(command, (const char *const *)filled->pdata);
}

/* Of those with the most cores, the one with today's OMP_NUM_THREADS, or else the fewest threads.
 */
static struct hr_job_layout baseline_among(const GArray *layouts) {
    const char *text = g_getenv("OMP_NUM_THREADS");
    gint64 threads = text ? g_ascii_strtoll(text, NULL, 10) : 0;
    struct hr_job_layout chosen = {0};
    for (guint i = 0; i < layouts->len; i++) {
        struct hr_job_layout layout = g_array_index(layouts, struct hr_job_layout, i);
        int more = layout.ranks * layout.threads - chosen.ranks * chosen.threads;
        if (more > 0 || (more == 0 && layout.threads == threads))
            chosen = layout;
    }
    return chosen;
}

bool hr_subject_init(struct hr_subject *subject, const char *const *command,
                     const struct hr_layout_options *options, struct hr_error *error) {
    *subject = (struct hr_subject){.command = command,
                                   .tried = g_ptr_array_new_with_free_func(hr_candidate_free)};
    drop_own_preload();
    if (!options->ranks && !options->threads && !options->cores)
        return !(options->launcher || has_placeholders(command)) ||
               hr_fail(error, "say which layouts to try with --cores, --ranks or --threads");
    subject->layouts = hr_plan_layouts(options->ranks, options->threads, options->cores, error);
    if (!subject->layouts)
        return false;
    if (subject->layouts->len > HR_MAX_TRIED / 2)
        return hr_fail(error, "at most %d layouts can be tried", HR_MAX_TRIED / 2);
    if (hr_sizes_grow_with_cores(command, subject->layouts))
        return hr_fail(error, "the problem grows with the cores, so these layouts would not do the "
                              "same work; for weak scaling, use `headroom sweep`");
    subject->baseline = baseline_among(subject->layouts);
    /* For threads alone, a sweep would use srun in an allocation. A script would not expect that.
     */
    bool sets_ranks = options->ranks || options->cores;
    return hr_launcher_choose(options->launcher || sets_ranks ? options->launcher : "none",
                              sets_ranks, command, &subject->launcher, error);
}

void hr_subject_clear(struct hr_subject *subject) {
    g_clear_pointer(&subject->layouts, g_array_unref);
    g_clear_pointer(&subject->tried, g_ptr_array_unref);
    hr_launcher_clear(&subject->launcher);
}

/* What a sweep would set for it. */
static GStrv layout_settings(const struct hr_subject *subject, struct hr_job_layout layout) {
    g_auto(GStrv) environment = hr_launcher_environment(&subject->launcher, layout);
    g_auto(GStrv) names = hr_setting_names(environment);
    GStrv settings = g_new0(char *, 1);
    for (char **name = names; *name; name++) {
        const char *value = g_environ_getenv(environment, *name);
        if (value && (g_str_equal(*name, "OMP_NUM_THREADS") || g_strcmp0(value, g_getenv(*name))))
            settings = g_environ_setenv(settings, *name, value, true);
    }
    return settings;
}

struct hr_candidate *hr_layout_candidate(const struct hr_subject *subject,
                                         struct hr_job_layout layout) {
    g_autofree char *name = g_strdup_printf("layout-%dx%d", layout.ranks, layout.threads);
    struct hr_candidate *candidate = hr_candidate_new(name);
    g_strfreev(candidate->settings);
    candidate->settings = layout_settings(subject, layout);
    candidate->ranks = layout.ranks;
    candidate->threads = layout.threads;
    return candidate;
}

struct hr_job_layout hr_layout_of(const struct hr_subject *subject, hr_choice choice) {
    for (guint i = 0; i < subject->tried->len; i++) {
        const struct hr_candidate *candidate = subject->tried->pdata[i];
        if ((choice & HR_ONLY(i)) && candidate->ranks)
            return (struct hr_job_layout){candidate->ranks, candidate->threads};
    }
    return subject->baseline;
}

GStrv hr_command_of(const struct hr_subject *subject, hr_choice choice) {
    if (!subject->layouts)
        return g_strdupv((char **)subject->command);
    GPtrArray *words = g_ptr_array_new();
    hr_launcher_append(&subject->launcher, hr_layout_of(subject, choice), words);
    hr_append_filled(words, subject->command, hr_layout_of(subject, choice));
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, false);
}

GStrv hr_settings_of(const struct hr_subject *subject, hr_choice choice) {
    GStrv settings = subject->layouts ? layout_settings(subject, hr_layout_of(subject, choice))
                                      : g_new0(char *, 1);
    for (guint i = 0; i < subject->tried->len; i++)
        if (choice & HR_ONLY(i))
            hr_apply_settings(((struct hr_candidate *)subject->tried->pdata[i])->settings,
                              &settings);
    return settings;
}

GStrv hr_environment_of(const struct hr_subject *subject, hr_choice choice) {
    GStrv environment = subject->layouts ? hr_launcher_environment(&subject->launcher,
                                                                   hr_layout_of(subject, choice))
                                         : g_get_environ();
    g_auto(GStrv) settings = hr_settings_of(subject, choice);
    g_auto(GStrv) names = hr_setting_names(settings);
    hr_apply_settings(settings, &environment);
    if (*names)
        hr_forward_by_environment(names, &environment);
    return environment;
}
