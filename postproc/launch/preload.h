/* Gets the runtime into a command, and says why when that cannot work. */
#ifndef HR_LAUNCH_PRELOAD_H
#define HR_LAUNCH_PRELOAD_H

#include "runtime/format/error.h"

#include <glib.h>

/* The same for a part of the runtime, or NULL if that is not installed. */
char *hr_runtime_path(const char *relative, struct hr_error *error);

/* Adds the runtime to the LD_PRELOAD of an environment. */
bool hr_add_preload(char ***environment, struct hr_error *error);

/* Makes LD_PRELOAD and the HEADROOM_* variables reach the ranks that a launcher starts on other
 * nodes. Changes the environment, and returns the command to run, which the caller frees. */
GStrv hr_forward_to_ranks(char **command, char ***environment);

/* The same for other variables, through the environment alone, so that it works from a script. */
void hr_forward_by_environment(char **names, char ***environment);
/* Lines for a shell that do just that. The caller frees them. */
char *hr_forwarding_script(char **names);

/* Why the loader will ignore LD_PRELOAD for a program, as in "is statically linked", or NULL. */
const char *hr_preload_obstacle(const char *program);

#endif
