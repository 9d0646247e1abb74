#include "postproc/launch/tune/folder.h"

#include "postproc/util/command_line.h"
#include "postproc/util/complain.h"
#include "postproc/util/words.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_PIPED_BYTES = 64 << 20, SUMMED_BYTES = 1 << 20 };
/* A pipe that a parent has merely left open never ends, so silence has to count as no input. */
enum { FIRST_BYTE_MS = 1000, NEXT_BYTE_MS = 30000 };

static bool read_pipe(GString *input, struct hr_error *error) {
    struct stat status;
    if (fstat(STDIN_FILENO, &status) || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return true;
    struct pollfd source = {STDIN_FILENO, POLLIN, 0};
    while (input->len <= MAX_PIPED_BYTES &&
           poll(&source, 1, input->len ? NEXT_BYTE_MS : FIRST_BYTE_MS) > 0) {
        char block[1 << 16];
        ssize_t size = read(STDIN_FILENO, block, sizeof block);
        if (size <= 0)
            return true;
        g_string_append_len(input, block, size);
    }
    if (input->len)
        return hr_fail(error, "standard input does not end, or has over 64 MiB. Each run must read "
                              "it again, so redirect it from a file");
    hr_tell("Nothing came on standard input within a second, so the runs get none.");
    return true;
}

static G_GNUC_PRINTF(2, 3) void add_line(GString *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    hr_append_printable(text, line);
    g_string_append_c(text, '\n');
}

static void describe_input(GString *text, const GString *piped) {
    g_autofree char *start = g_malloc(SUMMED_BYTES);
    struct stat status;
    bool is_file = !fstat(STDIN_FILENO, &status) && S_ISREG(status.st_mode);
    ssize_t size = is_file ? pread(STDIN_FILENO, start, SUMMED_BYTES, 0)
                           : (ssize_t)MIN(piped->len, SUMMED_BYTES);
    if (size <= 0)
        return;
    g_autofree char *sum =
        g_compute_checksum_for_string(G_CHECKSUM_SHA1, is_file ? start : piped->str, size);
    add_line(text, "input: %zu bytes, checksum %.12s",
             is_file ? (size_t)status.st_size : piped->len, sum);
}

/* Any word may be the program. Other files are left out: the runs themselves may write them. */
static void describe_programs(GString *text, char **command) {
    for (char **word = command; *word; word++) {
        bool is_program = word == command || word == hr_skip_launcher(command);
        g_autofree char *path =
            is_program || strchr(*word, '/') ? g_find_program_in_path(*word) : NULL;
        struct stat status;
        if (path && !stat(path, &status))
            add_line(text, "program: %s of %lld bytes, changed at %lld.%09ld", *word,
                     (long long)status.st_size, (long long)status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
    }
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void describe_environment(GString *text) {
    g_auto(GStrv) environment = g_get_environ();
    qsort(environment, g_strv_length(environment), sizeof *environment, by_text);
    for (char **entry = environment; *entry; entry++)
        if (g_regex_match_simple("^((G?OMP|KMP|(TC|MI)?MALLOC)_\\w*|\\w+_NUM_THREADS|LD_PRELOAD|"
                                 "GLIBC_TUNABLES|OPENBLAS_CORETYPE|FLEXIBLAS|HYDRA_BINDING|"
                                 "OMPI_MCA_hwloc\\w*|SLURM_NTASKS|SLURM_CPUS_PER_TASK)=",
                                 *entry, G_REGEX_RAW, 0))
            add_line(text, "variable: %s", *entry);
}

/* All that must stay the same for runs to be comparable, with a line for each. */
static char *describe(const struct hr_subject *subject, const char *check, const GString *piped) {
    GString *text = g_string_new("");
    g_auto(GStrv) command = hr_command_of(subject, 0);
    g_autofree char *quoted = hr_quote_command(command), *here = g_get_current_dir();
    add_line(text, "command: %s", quoted);
    add_line(text, "working folder: %s", here);
    if (subject->layouts)
        add_line(text, "baseline: %dx%d", subject->baseline.ranks, subject->baseline.threads);
    if (check)
        add_line(text, "check: %s", check);
    describe_programs(text, command);
    describe_input(text, piped);
    describe_environment(text);
    return g_string_free(text, false);
}

/* The first line of `text` that `other` lacks, or NULL. The caller frees it. */
static char *line_only_in(const char *text, const char *other) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_auto(GStrv) others = g_strsplit(other, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line && !g_strv_contains((const char *const *)others, *line))
            return g_strdup(*line);
    return NULL;
}

static bool claim(const char *folder, const char *path, int file, const char *description,
                  struct hr_error *error) {
    g_autofree char *journal = g_build_filename(folder, HR_JOURNAL_NAME, NULL), *earlier = NULL;
    if (!g_file_test(journal, G_FILE_TEST_EXISTS))
        return (!ftruncate(file, 0) && dprintf(file, "%s", description) > 0) ||
               hr_fail(error, "cannot write %s: %s", path, g_strerror(errno));
    g_file_get_contents(path, &earlier, NULL, NULL);
    g_autofree char *then = line_only_in(earlier ? earlier : "", description);
    g_autofree char *now = line_only_in(description, earlier ? earlier : "");
    return (!then && !now) ||
           hr_fail(error, "%s holds runs that were made %s \"%.600s\"; choose another folder",
                   folder, then ? "with" : "without", then ? then : now);
}

bool hr_claim_tuning_folder(const char *folder, const struct hr_subject *subject, const char *check,
                            char **input, struct hr_error *error) {
    g_autoptr(GString) piped = g_string_new("");
    if (!read_pipe(piped, error))
        return false;
    g_autofree char *description = describe(subject, check, piped);
    g_autofree char *path = g_build_filename(folder, "tune-command.txt", NULL);
    g_autofree char *logs = g_build_filename(folder, "logs", NULL);
    int file = g_mkdir_with_parents(logs, 0777)
                   ? -1
                   : open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0)
        return hr_fail(error, "cannot write in %s: %s", folder, g_strerror(errno));
    /* A file system without locks goes without. */
    if (flock(file, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return hr_fail(error, "another tune is running in %s", folder);
    if (!claim(folder, path, file, description, error))
        return false;
    if (!piped->len)
        return true;
    *input = g_build_filename(logs, "input", NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents(*input, piped->str, (gssize)piped->len, &failure) ||
           hr_fail(error, "%s", failure->message);
}
