#include "postproc/launch/tune/journal.h"

#include <errno.h>
#include <stdio.h>

enum { STAGE, CHOICE, AGAINST, SECONDS, AGAINST_S, NOISE, ENDING, FAILED, FAILURE, END, COLUMNS };
#define HEADING "stage\tchoice\tagainst\tseconds\tagainst_s\tnoise\tending\tfailed\tfailure\tend"

static const char *const stages[HR_STAGE_COUNT] = {"first", "screen", "combine", "confirm"};
static const char *const endings[HR_ABANDONED] = {"ran", "failed", "failed_check", "cut_off"};

/* Its name and a checksum of its settings, so that an edited line of the table starts afresh. */
static char *key_of(const struct hr_candidate *candidate) {
    g_autofree char *settings = g_strjoinv("\n", candidate->settings);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA1, settings, -1);
    return g_strdup_printf("%s@%.8s", candidate->name, sum);
}

static char *write_choice(const GPtrArray *tried, hr_choice choice) {
    GString *text = g_string_new("");
    for (guint i = 0; i < tried->len; i++) {
        g_autofree char *key = choice & HR_ONLY(i) ? key_of(tried->pdata[i]) : NULL;
        if (key)
            g_string_append_printf(text, "%s%s", text->len ? "+" : "", key);
    }
    return g_string_free(text, false);
}

static bool read_choice(const GPtrArray *tried, const char *text, hr_choice *choice) {
    g_auto(GStrv) keys = g_strsplit(text, "+", -1);
    for (guint i = 0; i < tried->len; i++) {
        g_autofree char *key = key_of(tried->pdata[i]);
        *choice |= g_strv_contains((const char *const *)keys, key) ? HR_ONLY(i) : 0;
    }
    return (guint)__builtin_popcountll(*choice) == g_strv_length(keys);
}

static int index_among(const char *const *words, int count, const char *word) {
    while (count-- > 0 && !g_str_equal(words[count], word))
        continue;
    return count;
}

static bool is_time(double seconds) { return seconds > 0 && seconds < G_MAXINT; }

static void read_timing(char **cells, const GPtrArray *tried, struct hr_stopwatch *watch) {
    int stage = index_among(stages, HR_STAGE_COUNT, cells[STAGE]);
    int ending = index_among(endings, HR_ABANDONED, cells[ENDING]);
    struct hr_timing timing = {.seconds = g_ascii_strtod(cells[SECONDS], NULL),
                               .against_s = g_ascii_strtod(cells[AGAINST_S], NULL),
                               .noise = g_ascii_strtod(cells[NOISE], NULL)};
    if (stage == HR_WARMING && is_time(timing.seconds)) {
        watch->run_s = timing.seconds;
        watch->check_s = is_time(timing.against_s) ? timing.against_s : 0;
    }
    if (stage <= HR_WARMING || ending < 0 || !read_choice(tried, cells[CHOICE], &timing.choice) ||
        !read_choice(tried, cells[AGAINST], &timing.against) ||
        !read_choice(tried, cells[FAILED], &timing.failed))
        return;
    if (ending == HR_RAN
            ? !is_time(timing.seconds) || !is_time(timing.against_s)
            : !timing.failed || (timing.failed != timing.choice && timing.failed != timing.against))
        return;
    timing.stage = (enum hr_stage)stage;
    timing.ending = (enum hr_ending)ending;
    timing.failure = ending == HR_RAN ? NULL : g_strcompress(cells[FAILURE]);
    if (ending == HR_RAN && !timing.against)
        watch->run_s = timing.against_s;
    g_ptr_array_add(watch->timings, g_memdup2(&timing, sizeof timing));
}

bool hr_journal_read(const char *path, const GPtrArray *tried, struct hr_stopwatch *watch) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return false;
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", -1);
        if (g_strv_length(cells) == COLUMNS && g_str_equal(cells[END], "."))
            read_timing(cells, tried, watch);
    }
    return watch->run_s > 0;
}

static bool write_text(const char *path, const char *mode, const char *text,
                       struct hr_error *error) {
    FILE *file = fopen(path, mode);
    bool written = file && fputs(text, file) >= 0;
    return (file && !fclose(file) && written) ||
           hr_fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

/* In the first run's line, `against_s` is the time of its check. */
bool hr_journal_start(const char *path, double run_s, double check_s, struct hr_error *error) {
    g_autofree char *text = g_strdup_printf(HEADING "\n%s\t\t\t%.17g\t%.17g\tnan\tran\t\t\t.",
                                            stages[HR_WARMING], run_s, check_s);
    return write_text(path, "we", text, error);
}

/* A line starts with its newline and ends with a dot, so one that a crash tore spoils no other. */
bool hr_journal_add(const char *path, const GPtrArray *tried, const struct hr_timing *timing,
                    struct hr_error *error) {
    g_autofree char *choice = write_choice(tried, timing->choice);
    g_autofree char *against = write_choice(tried, timing->against);
    g_autofree char *failed = write_choice(tried, timing->failed);
    g_autofree char *failure = g_strescape(timing->failure ? timing->failure : "", NULL);
    g_autofree char *line =
        g_strdup_printf("\n%s\t%s\t%s\t%.17g\t%.17g\t%.17g\t%s\t%s\t%s\t.", stages[timing->stage],
                        choice, against, timing->seconds, timing->against_s, timing->noise,
                        endings[timing->ending], failed, failure);
    return write_text(path, "ae", line, error);
}
