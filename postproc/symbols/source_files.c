#include "postproc/symbols/source_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The job waits meanwhile, and its sources may lie on a slow file system. */
enum { MAX_READING_US = 500000 };

/* Lines end as compilers take them to: with LF, CRLF or CR. */
static void find_lines(struct hr_source_text *text) {
    text->line_starts = g_array_new(false, false, sizeof(size_t));
    size_t at = g_str_has_prefix(text->bytes, "\xef\xbb\xbf") ? 3 : 0; /* A byte order mark. */
    while (at < text->size) {
        g_array_append_val(text->line_starts, at);
        at += strcspn(text->bytes + at, "\r\n");
        at += text->bytes[at] == '\r' && text->bytes[at + 1] == '\n' ? 2 : 1;
    }
    g_array_append_val(text->line_starts, text->size);
}

static bool is_small_file(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_size > 0 &&
           status->st_size <= HR_MAX_SOURCE_BYTES;
}

struct hr_source_text *hr_source_text_read(const char *path) {
    struct stat status;
    int fd = stat(path, &status) == 0 && is_small_file(&status)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                 : -1;
    if (fd < 0)
        return NULL;
    size_t size = (size_t)status.st_size, done = 0;
    g_autofree char *bytes = g_malloc0(size + 1);
    for (ssize_t got = 0; done < size && (got = read(fd, bytes + done, size - done)) > 0;)
        done += (size_t)got;
    bool whole = fstat(fd, &status) == 0 && (size_t)status.st_size == size && strlen(bytes) == size;
    close(fd);
    if (!whole)
        return NULL;
    struct hr_source_text *text = g_new(struct hr_source_text, 1);
    *text = (struct hr_source_text){
        .bytes = g_steal_pointer(&bytes),
        .size = size,
        .modified_ns =
            (int64_t)((uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec)};
    find_lines(text);
    return text;
}

void hr_source_text_free(struct hr_source_text *text) {
    g_array_unref(text->line_starts);
    g_free(text->bytes);
    g_free(text);
}

char *hr_source_text_line(const struct hr_source_text *text, int line) {
    if (line < 1 || line > hr_source_line_count(text))
        return g_strdup("");
    const char *start = text->bytes + g_array_index(text->line_starts, size_t, line - 1);
    return g_strndup(start, strcspn(start, "\r\n"));
}

char *hr_source_text_md5(const struct hr_source_text *text) {
    return g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)text->bytes, text->size);
}

static bool is_in_word(char letter) { return g_ascii_isalnum(letter) || letter == '_'; }

/* `solve` of `grid::solve<double>(int)`. NULL for what the source does not spell so: operators,
 * lambdas, OpenMP bodies and the like. */
static char *identifier_of(const char *name) {
    const char *start = name, *end = name;
    if (strcmp(name, "MAIN") == 0)
        return g_strdup("program");
    for (; is_in_word(*end) || *end == ':' || *end == '.'; end++)
        if (!is_in_word(*end))
            start = end + 1;
    bool is_plain = end > start && strchr("(<", *end) && !strpbrk(end, "{[") &&
                    !strstr(end, ">::") && !strstr(end, ")::") &&
                    !g_str_has_prefix(start, "operator");
    return is_plain ? g_strndup(start, (size_t)(end - start)) : NULL;
}

static bool has_word(const char *text, const char *word) {
    for (const char *at = text; (at = strcasestr(at, word)); at++)
        if ((at == text || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
            return true;
    return false;
}

/* Of Fortran, in free or in fixed form. */
static bool is_continuation(const struct hr_source_text *text, int line) {
    g_autofree char *own = hr_source_text_line(text, line);
    g_autofree char *before = hr_source_text_line(text, line - 1);
    before[strcspn(before, "!")] = '\0';
    return g_str_has_suffix(g_strchomp(before), "&") || (strspn(own, " ") == 5 && own[5]);
}

/* 1 if the function's name is on its line, -1 if it is only elsewhere, and 0 if there is no
 * telling: a macro may make up the function, and in Python its decorators come first. */
static int fit_of(const struct hr_source_text *text, const char *name, int line) {
    g_autofree char *identifier = line > 0 ? identifier_of(name) : NULL;
    if (!identifier)
        return 0;
    if (line > hr_source_line_count(text))
        return -1;
    g_autofree char *own = g_strchug(hr_source_text_line(text, line));
    if (has_word(own, identifier))
        return 1;
    if (*own == '@' || *own == '{' || (g_ascii_isupper(own[0]) && g_ascii_isupper(own[1])) ||
        is_continuation(text, line))
        return 0;
    return has_word(text->bytes, identifier) ? -1 : 0;
}

/* A script is read when it starts, or later. */
static bool is_newer_than_code(const struct hr_profile *profile, uint64_t id,
                               const struct hr_source_text *text) {
    bool is_compiled = false;
    HR_EACH(source, profile, sources)
        is_compiled |= source->module == id;
    HR_EACH(module, profile, modules)
        if (is_compiled && module->module == id && module->file_time_ns > 0)
            return text->modified_ns > module->file_time_ns;
    return profile->run.count == 0 ||
           1e-9 * (double)text->modified_ns > profile->run.rows->start_unix_s;
}

static bool can_hold_code(const struct hr_source_text *text, int line) {
    g_autofree char *own = g_strchug(hr_source_text_line(text, line));
    return *own && !g_str_has_prefix(own, "//");
}

/* Compilers put some code of their own on a file's first or last line, whatever that holds. */
static bool has_code_on_empty_lines(const struct hr_profile *profile, uint64_t module,
                                    const char *file, const struct hr_source_text *text) {
    enum { TOLERATED_ONE_IN = 20 };
    size_t all = 0, empty = 0;
    HR_EACH(location, profile, locations) {
        if (location->module != module || location->line <= 1 ||
            location->line == hr_source_line_count(text) || strcmp(location->file, file) != 0)
            continue;
        all++;
        empty += !can_hold_code(text, location->line);
    }
    return empty * TOLERATED_ONE_IN > all;
}

/* Times miss an edit that came before a mere link or copy of the binary, so the lines of the
 * functions and of the code are checked too. */
enum hr_source_evidence hr_judge_source(const struct hr_profile *profile, uint64_t module,
                                        const char *file, const struct hr_source_text *text,
                                        bool *confirmed) {
    *confirmed = false;
    if (is_newer_than_code(profile, module, text))
        return HR_SOURCE_NEWER;
    int votes[3] = {0}; /* By 1 + fit. */
    HR_EACH(function, profile, functions)
        if (function->module == module && strcmp(function->file, file) == 0)
            votes[1 + fit_of(text, function->name, function->line)]++;
    HR_EACH(function, profile, inlined_functions)
        if (function->module == module && strcmp(function->file, file) == 0)
            votes[1 + fit_of(text, function->name, function->line)]++;
    if (4 * votes[0] > votes[2] || has_code_on_empty_lines(profile, module, file, text))
        return HR_SOURCE_MISFIT;
    *confirmed = votes[2] > 0;
    return HR_SOURCE_AS_FOUND;
}

struct recording {
    struct hr_profile *profile;
    GHashTable *listed; /* Module and file. */
    gint64 deadline_us;
};

static bool is_new(struct recording *recording, uint64_t module, const char *file) {
    return *file && g_hash_table_add(recording->listed,
                                     g_strdup_printf("%" G_GUINT64_FORMAT "%s", module, file));
}

static void record(struct recording *recording, uint64_t module, const char *file) {
    struct hr_profile *profile = recording->profile;
    struct hr_source_file *row =
        is_new(recording, module, file) ? HR_ADD(profile, source_files) : NULL;
    if (!row)
        return;
    *row = (struct hr_source_file){module, file, "", HR_SOURCE_UNREAD};
    g_autoptr(hr_source_text) text = *file == '/' && g_get_monotonic_time() < recording->deadline_us
                                         ? hr_source_text_read(file)
                                         : NULL;
    bool confirmed = false;
    if (text)
        row->evidence = (int32_t)hr_judge_source(profile, module, file, text, &confirmed);
    if (row->evidence == HR_SOURCE_AS_FOUND) {
        g_autofree char *md5 = hr_source_text_md5(text);
        row->md5 = hr_profile_text(profile, md5);
    }
}

void hr_record_source_files(struct hr_profile *profile) {
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct recording recording = {profile, listed, g_get_monotonic_time() + MAX_READING_US};
    HR_EACH(row, profile, source_files)
        is_new(&recording, row->module, row->file);
    HR_EACH(location, profile, locations) /* These first, in case time runs out. */
        if (location->sampled && location->line > 0)
            record(&recording, location->module, location->file);
    HR_EACH(location, profile, locations)
        if (location->line > 0)
            record(&recording, location->module, location->file);
    HR_EACH(call, profile, inlined_calls)
        record(&recording, profile->inlined_functions.rows[call->function].module, call->file);
}
