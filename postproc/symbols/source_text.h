/* Reads a source file, which may be anything at all, and splits it into lines. */
#ifndef HR_POSTPROC_SYMBOLS_SOURCE_TEXT_H
#define HR_POSTPROC_SYMBOLS_SOURCE_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct hr_source_text {
    char *bytes; /* With no NUL but the one at the end. */
    size_t size;
    int64_t modified_ns;
    GArray *line_starts; /* size_t, and one more for the end. */
} hr_source_text;

/* NULL unless it is a regular file of text of at most 16 MiB. A device or a pipe is not even
 * opened.
 * `*why` is then what follows "It", or NULL if there is no such file. `why` may be NULL. */
struct hr_source_text *hr_source_text_read(const char *path, const char **why);
void hr_source_text_free(struct hr_source_text *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_source_text, hr_source_text_free)

static inline int hr_source_line_count(const struct hr_source_text *text) {
    return (int)text->line_starts->len - 1;
}
/* The bytes of a line, counted from 1, without its ending; "" beyond the file. The caller frees it,
 * as it does the checksum. */
char *hr_source_text_line(const struct hr_source_text *text, int line);
char *hr_source_text_md5(const struct hr_source_text *text);

/* Also if only its line ends differ, as git on Windows turns LF into CRLF. */
bool hr_source_text_has_md5(const struct hr_source_text *text, const char *md5);

#endif
