/* What `scaling` and `compare` share as commands. */
#ifndef HR_POSTPROC_COMMANDS_SETS_H
#define HR_POSTPROC_COMMANDS_SETS_H

#include "postproc/analysis/sets/collect.h"
#include "postproc/commands/cli.h"

/* An array of them ends with {0}. */
struct hr_set_view {
    const char *name;
    void (*add)(const void *subject, struct hr_document *document);
    const char *summary;
    const char *tables; /* Their keys, separated by spaces, so that --table computes no others. */
    bool on_request;    /* Long, so that text shows it only if it is asked for. */
};

/* The list of views for --help, then `more`. The caller frees it. */
char *hr_describe_set_views(const struct hr_set_view *views, const char *more);

/* Adds the views that `output` asks for and the table of skipped files, and writes the document. */
bool hr_write_set_views(const struct hr_set_view *views, const void *subject,
                        const struct hr_collection *collection, struct hr_document *document,
                        const struct hr_output *output, struct hr_error *error);

/* Reads "70%" or "0.7" as 0.7. Without a percent sign, a number of 1 or more is a percentage too,
 * unless it is 1 and `one_is_whole`. */
bool hr_parse_fraction(const char *option, const char *text, bool one_is_whole, double *fraction,
                       struct hr_error *error);

#endif
