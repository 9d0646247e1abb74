#include "postproc/symbols/source_text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_BYTES = 16 << 20 };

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

static struct hr_source_text *refuse(const char **why, const char *reason) {
    if (why)
        *why = reason;
    return NULL;
}

struct hr_source_text *hr_source_text_read(const char *path, const char **why) {
    struct stat status;
    if (stat(path, &status) != 0)
        return refuse(why, errno == ENOENT || errno == ENOTDIR ? NULL : "cannot be opened");
    if (!S_ISREG(status.st_mode))
        return refuse(why, "is not a regular file");
    if (status.st_size <= 0 || status.st_size > MAX_BYTES)
        return refuse(why, status.st_size > 0 ? "is larger than 16 MiB" : "is empty");
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return refuse(why, "cannot be opened");
    size_t size = (size_t)status.st_size, done = 0;
    g_autofree char *bytes = g_malloc0(size + 1);
    for (ssize_t got = 0; done < size && (got = read(fd, bytes + done, size - done)) > 0;)
        done += (size_t)got;
    bool is_whole = done == size && fstat(fd, &status) == 0 && (size_t)status.st_size == size;
    close(fd);
    if (!is_whole || strlen(bytes) != size)
        return refuse(why, is_whole ? "is not text" : "cannot be read in full");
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

static char *md5_of(const char *bytes, size_t size) {
    return g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)bytes, size);
}

char *hr_source_text_md5(const struct hr_source_text *text) {
    return md5_of(text->bytes, text->size);
}

static bool is_md5_of(const GString *bytes, const char *md5) {
    g_autofree char *own = md5_of(bytes->str, bytes->len);
    return g_str_equal(own, md5);
}

bool hr_source_text_has_md5(const struct hr_source_text *text, const char *md5) {
    g_autoptr(GString) bytes = g_string_new(text->bytes);
    if (is_md5_of(bytes, md5))
        return true;
    /* Not g_string_replace, whose time grows with the square of the size. */
    static const char *const line_ends[] = {"\n", "\r\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(line_ends); i++) {
        g_string_truncate(bytes, 0);
        for (const char *at = text->bytes; *at; at++)
            if (*at == '\n')
                g_string_append(bytes, line_ends[i]);
            else if (*at != '\r' || at[1] != '\n')
                g_string_append_c(bytes, *at);
        if (is_md5_of(bytes, md5))
            return true;
    }
    return false;
}
