#include "postproc/views/jobs/notes.h"

#include "postproc/analysis/jobs/hours.h"
#include "postproc/analysis/jobs/sums.h"
#include "postproc/util/command_line.h"
#include "postproc/views/jobs/columns.h"

#include <errno.h>
#include <math.h>

enum { PROGRAMS = 3, WIDTH = 72, NAME_BYTES = 100 };
/* A program that loses less of what it holds, or of what the user's runs lose, is not mentioned. */
static const double WORTH_A_WORD = 0.1, LEAST_OF_LOSS = 0.02;

/* Any name but a plain one is written as in a URL, so that it is one visible file and no option. */
static char *file_name_for(const char *user) {
    GString *name = g_string_new("");
    for (const char *at = user; *at; at++)
        if (g_ascii_isalnum(*at) || *at == '_' || (at > user && strchr(".-@", *at)))
            g_string_append_c(name, *at);
        else
            g_string_append_printf(name, "%%%02X", (unsigned char)*at);
    if (name->len > NAME_BYTES) {
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, user, -1);
        g_string_append_printf(g_string_truncate(name, NAME_BYTES), "%%%%%.16s", hash);
    }
    return g_string_free(g_string_append(name, ".txt"), FALSE);
}

/* A profile's text goes only into indented lines, as mail programs obey a "~" or "." that starts
 * one. */
static G_GNUC_PRINTF(3, 4) void add_paragraph(GString *note, const char *indent, const char *format,
                                              ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) text = g_string_new("");
    hr_append_printable(text, raw);
    g_auto(GStrv) words = g_strsplit(text->str, " ", -1);
    glong column = 0;
    for (char **word = words; *word; word++) {
        glong length = g_utf8_strlen(*word, -1);
        bool starts_line = column == 0 || column + 1 + length > WIDTH;
        g_string_append_printf(note, "%s%s%s", starts_line && column ? "\n" : "",
                               starts_line ? indent : " ", *word);
        column = (starts_line ? (glong)strlen(indent) : column + 1) + length;
    }
    g_string_append_c(note, '\n');
}

static const char *advice_for(const struct hr_job *run) {
    switch (hr_main_loss(run)) {
    case HR_LOST_TO_IDLE_CORES:
        return "Ask Slurm for fewer cores, or start as many ranks and threads as you ask for "
               "(check srun and OMP_NUM_THREADS).";
    case HR_LOST_TO_UNUSED_MEMORY:
        return "Ask Slurm for less memory (--mem or --mem-per-cpu). Your jobs may then start "
               "sooner, too.";
    default:
        return run->is.advice;
    }
}

static void add_program(GString *note, const struct hr_job_sum *sum) {
    const struct hr_job *run = sum->worst;
    g_autofree char *label = hr_job_label(run), *loss = hr_describe_main_loss(run);
    g_string_append_c(note, '\n');
    add_paragraph(note, "  ", "%.60s: about %s of %s core-hours, in %s.", sum->name,
                  hr_show(HR_KIND_NUMBER, sum->hours.lost).text,
                  hr_show(HR_KIND_NUMBER, sum->hours.held).text,
                  hr_show_count(sum->runs, "run").text);
    add_paragraph(note, "    ", "%s%.40s: %s. %s", label ? "Job " : "The costliest",
                  label ? label : "", loss, advice_for(run));
    g_autofree char *path = g_canonicalize_filename(run->file, NULL);
    g_autofree char *command = hr_quote_command((char *[]){"headroom", "report", path, NULL});
    g_string_append(note, "    For the details:\n      ");
    hr_append_printable(note, command);
    g_string_append_c(note, '\n');
}

static char *note_on(const GPtrArray *runs) {
    g_autoptr(GPtrArray) all = hr_sum_jobs(runs, HR_BY_NOTHING);
    g_autoptr(GPtrArray) programs = hr_sum_jobs(runs, HR_BY_PROGRAM);
    const struct hr_core_hours *hours = &((struct hr_job_sum *)all->pdata[0])->hours;
    g_autofree char *period = hr_describe_period(runs);
    g_autoptr(GString) advice = g_string_new("");
    for (guint i = 0, listed = 0; i < programs->len && listed < PROGRAMS; i++) {
        const struct hr_job_sum *sum = programs->pdata[i];
        if (sum->hours.lost > fmax(WORTH_A_WORD * sum->hours.held, LEAST_OF_LOSS * hours->lost)) {
            add_program(advice, sum);
            listed++;
        }
    }
    g_autofree char *verdict =
        isnan(hours->lost)
            ? g_strdup("How much of that could be saved was not measured.")
            : g_strdup_printf("About %s of those (%s) went unused or could be saved. %s",
                              hr_show(HR_KIND_NUMBER, hours->lost).text,
                              hr_show(HR_KIND_SHARE, hours->lost / hours->held).text,
                              advice->len ? "This is where:" : "No program stands out.");
    GString *note = g_string_new("");
    add_paragraph(note, "", "Headroom measured %s of yours%s%s, which held %s core-hours. %s",
                  hr_show_count(runs->len, "run").text, period ? " " : "", period ? period : "",
                  hr_show(HR_KIND_NUMBER, hours->held).text, verdict);
    return g_string_free(g_string_append(note, advice->str), FALSE);
}

bool hr_write_notes(const struct hr_job_set *set, const char *folder, size_t *count,
                    struct hr_error *error) {
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return hr_fail(error, "cannot make %s: %s", folder, g_strerror(errno));
    g_autoptr(GHashTable) runs_of =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < set->jobs->len; i++) {
        struct hr_job *job = set->jobs->pdata[i];
        if (!*job->is.user)
            continue;
        if (!g_hash_table_contains(runs_of, job->is.user))
            g_hash_table_insert(runs_of, (void *)job->is.user, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(runs_of, job->is.user), job);
    }
    *count = g_hash_table_size(runs_of);
    GHashTableIter users;
    g_hash_table_iter_init(&users, runs_of);
    for (void *user, *runs; g_hash_table_iter_next(&users, &user, &runs);) {
        g_autofree char *name = file_name_for(user), *note = note_on(runs);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(GError) failure = NULL;
        /* It renames a new file into place, and so writes through no link. */
        if (!g_file_set_contents_full(path, note, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                      &failure))
            return hr_fail(error, "cannot write %s: %s", path, failure->message);
    }
    return true;
}
