/* The memo is a log in shared memory. Each line is the hash of a question, and then its answer. */
#include "postproc/isa/mca_memo.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASH_LENGTH = 64, MOST_BYTES = 32 << 20 };

static int log_file = -1;
static off_t bytes_seen;
static GHashTable *answers; /* This process's copy of the log, by hash. */

void hr_start_mca_memo(void) {
    if (answers)
        return;
    answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    log_file = memfd_create("headroom", MFD_CLOEXEC);
    if (log_file >= 0)
        fcntl(log_file, F_SETFL, O_APPEND);
}

static off_t log_bytes(void) {
    struct stat status;
    return fstat(log_file, &status) == 0 ? status.st_size : 0;
}

static void read_new_lines(void) {
    size_t size = (size_t)MAX(log_bytes() - bytes_seen, 0);
    g_autofree char *text = g_malloc0(size + 1);
    if (size == 0 || pread(log_file, text, size, bytes_seen) <= 0)
        return;
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (end - line > HASH_LENGTH)
            g_hash_table_insert(answers, g_strndup(line, HASH_LENGTH),
                                g_strdup(line + HASH_LENGTH));
        bytes_seen += end + 1 - line;
    }
}

json_t *hr_recall_mca(const char *question) {
    if (log_file < 0)
        return NULL;
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, question, -1);
    if (!g_hash_table_contains(answers, hash))
        read_new_lines();
    const char *answer = g_hash_table_lookup(answers, hash);
    return answer ? json_loads(answer, 0, NULL) : NULL;
}

void hr_remember_mca(const char *question, json_t *answer) {
    json_auto_t *owned = answer;
    if (log_file < 0 || !owned || log_bytes() > MOST_BYTES)
        return;
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, question, -1);
    g_autofree char *text = json_dumps(owned, JSON_COMPACT);
    /* The first newline ends a line whose writer was killed. */
    g_autofree char *line = g_strconcat("\n", hash, text, "\n", NULL);
    (void)!write(log_file, line, strlen(line));
}
