#include "postproc/launch/tune/evidence.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* The lines of the other ranks may follow the one that is looked for. */
enum { TAIL_BYTES = 1 << 20, LINE_BYTES = 1000 };
enum { TICK_US = 10000 };

/* The whole lines at the end of a file, without those that are blank. */
static GStrv last_lines(const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0, kept = MIN(size, TAIL_BYTES);
    const char *tail = size ? g_mapped_file_get_contents(file) + size - kept : "";
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (const char *line = tail, *end; line < tail + kept; line = end + 1) {
        end = memchr(line, '\n', (size_t)(tail + kept - line));
        end = end ? end : tail + kept;
        g_autofree char *text = g_strndup(line, MIN((size_t)(end - line), LINE_BYTES));
        if (*g_strstrip(text) && (line > tail || kept == size))
            g_strv_builder_add(lines, text);
    }
    return g_strv_builder_end(lines);
}

static GHashTable *new_set(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* All words with a digit in them are the same word, and so are "thread" and "threads". */
static GHashTable *words_of(char **lines) {
    GHashTable *words = new_set();
    for (; *lines; lines++)
        for (const char *at = *lines, *word; *at; at += at == word) {
            bool has_digit = false;
            for (word = at; g_ascii_isalnum(*at) || (unsigned char)*at > 127; at++)
                has_digit |= g_ascii_isdigit(*at);
            if (at > word)
                g_hash_table_add(
                    words, has_digit ? g_strdup("0")
                                     : g_strndup(word, (size_t)(at - word) - (at[-1] == 's')));
        }
    return words;
}

/* Whether one of the lines has over half of the words. */
static bool has_line_like(char **lines, GHashTable *words) {
    for (guint i = g_strv_length(lines); i-- > 0;) {
        g_autoptr(GHashTable) own = words_of((char *[]){lines[i], NULL});
        g_autofree void **wanted = g_hash_table_get_keys_as_array(words, NULL);
        guint shared = 0;
        for (void **word = wanted; *word; word++)
            shared += g_hash_table_contains(own, *word);
        if (2 * shared > g_hash_table_size(words))
            return true;
    }
    return false;
}

static gboolean is_not_among(void *word, void *unused, void *words) {
    (void)unused;
    return !g_hash_table_contains(words, word);
}

char *hr_missing_ending(struct hr_outputs outputs) {
    g_auto(GStrv) baseline = last_lines(outputs.baseline);
    g_auto(GStrv) first = last_lines(outputs.first);
    g_auto(GStrv) run = last_lines(outputs.run);
    for (guint i = g_strv_length(baseline); i-- > 0;) {
        g_autoptr(GHashTable) words = words_of((char *[]){baseline[i], NULL});
        if (g_hash_table_size(words) == 0)
            continue; /* A rule of dashes. */
        if (!has_line_like(first, words))
            return NULL;
        g_autoptr(GHashTable) usual = words_of(first);
        g_hash_table_foreach_remove(words, is_not_among, usual);
        return has_line_like(run, words) ? NULL : g_strdup(baseline[i]);
    }
    return NULL;
}

static GHashTable *lines_of(const char *path) {
    GHashTable *set = new_set();
    g_autofree char **lines = last_lines(path);
    for (char **line = lines; *line; line++)
        g_hash_table_add(set, *line);
    return set;
}

char *hr_missing_line(struct hr_outputs outputs) {
    g_auto(GStrv) baseline = last_lines(outputs.baseline);
    g_autoptr(GHashTable) first = lines_of(outputs.first), run = lines_of(outputs.run);
    /* The ends of long outputs need not start at the same line, so only their last half counts. */
    guint count = g_strv_length(baseline), start = count > TAIL_BYTES / LINE_BYTES ? count / 2 : 0;
    for (guint i = count; i-- > start;)
        if (g_hash_table_contains(first, baseline[i]) && !g_hash_table_contains(run, baseline[i]))
            return g_strdup(baseline[i]);
    return NULL;
}

/* NFS learns of another node's writes only when a file is opened. */
static gint64 changed_us(const char *path) {
    struct stat status;
    if (g_str_has_prefix(path, "/dev/std") || stat(path, &status) || !S_ISREG(status.st_mode))
        return 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        fstat(file, &status);
        close(file);
    }
    return status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
}

static GHashTable *stamps_of(const char *command) {
    GHashTable *stamps = new_set();
    g_auto(GStrv) words = g_strsplit_set(command, " \t\n'\"`;&|<>()=,", -1);
    for (char **word = words; *word; word++) {
        gint64 time_us = changed_us(*word);
        if (time_us)
            g_hash_table_insert(stamps, g_strdup(*word), GSIZE_TO_POINTER(time_us));
    }
    return stamps;
}

GHashTable *hr_stamp_named_files(const char *command) {
    GHashTable *stamps = stamps_of(command);
    g_autoptr(GList) times = g_hash_table_get_values(stamps);
    /* A write shows only once the file system's clock has moved on. Lustre's counts seconds. */
    for (const GList *item = times; item; item = item->next) {
        gint64 time_us = (gint64)GPOINTER_TO_SIZE(item->data);
        gint64 tick_us = time_us % G_USEC_PER_SEC ? TICK_US : G_USEC_PER_SEC + TICK_US;
        gint64 wait_us = time_us + tick_us - g_get_real_time();
        if (wait_us > 0 && wait_us <= tick_us)
            g_usleep((gulong)wait_us);
    }
    return stamps;
}

GStrv hr_written_files(const char *command, GHashTable *stamps) {
    g_autoptr(GHashTable) now = stamps_of(command);
    g_autofree void **names = g_hash_table_get_keys_as_array(now, NULL);
    g_autoptr(GStrvBuilder) written = g_strv_builder_new();
    for (void **name = names; *name; name++)
        if (g_hash_table_lookup(now, *name) != g_hash_table_lookup(stamps, *name))
            g_strv_builder_add(written, *name);
    return g_strv_builder_end(written);
}
