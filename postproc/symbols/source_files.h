/* Evidence of whether a file is the source that a profile's code was made from. */
#ifndef HR_POSTPROC_SYMBOLS_SOURCE_FILES_H
#define HR_POSTPROC_SYMBOLS_SOURCE_FILES_H

#include "runtime/format/profile.h"

#include <glib.h>

enum { HR_MAX_SOURCE_BYTES = 16 << 20 };

typedef struct hr_source_text {
    char *bytes; /* With no NUL but the one at the end. */
    size_t size;
    int64_t modified_ns;
    GArray *line_starts; /* size_t, and one more for the end. */
} hr_source_text;

/* NULL unless it is a regular file of text of at most HR_MAX_SOURCE_BYTES. A device or a pipe is
 * not even opened. */
struct hr_source_text *hr_source_text_read(const char *path);
void hr_source_text_free(struct hr_source_text *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_source_text, hr_source_text_free)

static inline int hr_source_line_count(const struct hr_source_text *text) {
    return (int)text->line_starts->len - 1;
}
/* The bytes of a line, counted from 1, without its ending; "" beyond the file. The caller frees it,
 * as it does the checksum. */
char *hr_source_text_line(const struct hr_source_text *text, int line);
char *hr_source_text_md5(const struct hr_source_text *text);

/* Judges a text as the `file` of a module, without a checksum: HR_SOURCE_AS_FOUND, HR_SOURCE_NEWER
 * or HR_SOURCE_MISFIT. `*confirmed` tells whether some function was found on its line. */
enum hr_source_evidence hr_judge_source(const struct hr_profile *profile, uint64_t module,
                                        const char *file, const struct hr_source_text *text,
                                        bool *confirmed);

/* Adds a row to /source_files for each file of a resolved profile that has none, by reading it.
 * This is only for the job that made the profile. Whoever reads a spool later must not vouch for
 * their own files because someone else's data names them. */
void hr_record_source_files(struct hr_profile *profile);

#endif
