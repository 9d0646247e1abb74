/* What the commands share: options, errors and output. */
#ifndef HR_POSTPROC_COMMANDS_CLI_H
#define HR_POSTPROC_COMMANDS_CLI_H

#include "postproc/render/formats.h"
#include "postproc/util/complain.h"
#include "runtime/format/error.h"

/* The options --format, --view, --table, --all and -o. Declare it as `g_auto(hr_output) x = {0}`.
 */
typedef struct hr_output {
    const struct hr_format *format;
    char *view;  /* In lower case, or NULL. The command decides what it means. */
    char *table; /* Only this section is written. */
    char *path;
    gboolean all;
} hr_output;

void hr_output_clear(struct hr_output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hr_output, hr_output_clear)

struct hr_command_help {
    const char *operands;        /* As in "FILE..." */
    const char *summary;         /* Above the options in --help. */
    const char *details;         /* Below them, or NULL. */
    const GOptionEntry *options; /* The command's own, or NULL. */
    bool runs_command;           /* Options end at the first operand. */
};

/* Parses a command's arguments, which start with its name, and leaves only the operands in them,
 * from argv[0] on and ending with NULL. Answers --help and exits. `output` is NULL for a command
 * that writes no document. */
bool hr_parse_arguments(const struct hr_command_help *help, int *argc, char ***argv,
                        struct hr_output *output, struct hr_error *error);

/* The index of `word` in the NULL-terminated `choices`, whatever its case and the spaces round it,
 * or -1 with an error that lists them. `what` is a noun such as "view". */
int hr_choose(const char *what, const char *word, const char *const *choices,
              struct hr_error *error);

/* Whether --table names one of these keys, which are separated by spaces. */
bool hr_names_table(const struct hr_output *output, const char *keys);

/* Renders the document as the options say. With --table, it drops the other sections. */
bool hr_output_write(const struct hr_output *output, struct hr_document *document,
                     struct hr_error *error);

#endif
