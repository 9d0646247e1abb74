/* What a profile says about the process and its job. */
#ifndef HR_PROCESS_H
#define HR_PROCESS_H

#include "runtime/profile/profile.h"

/* Adds the row of /run but for its name and size, and the chosen variables in /settings. */
void hr_describe_run(struct hr_profile *profile);

/* The name of this node. */
void hr_node_name(char *name, size_t size);

/* `word` as a shell would need it, cut to fit. Returns the length. */
size_t hr_quote(const char *word, char *quoted, size_t size);

/* Keeps the command line, before the program can write into its arguments. */
void hr_note_command(void);

#endif
