/* What a profile says about the process and its job. */
#ifndef HR_DESCRIPTION_H
#define HR_DESCRIPTION_H

#include "runtime/format/profile.h"

/* Adds the row of /run but for its name and size, and the chosen variables in /settings. */
void hr_describe_run(struct hr_profile *profile);

/* The name of this node. */
void hr_node_name(char *name, size_t size);

/* Keeps the command line, before the program can write into its arguments. */
void hr_note_command(char *const *arguments);

#endif
