/* Finds the programs in a launcher's command line, so that they run under Valgrind and it does not.
 */
#ifndef HR_POSTPROC_LAUNCH_COUNT_LAUNCHER_H
#define HR_POSTPROC_LAUNCH_COUNT_LAUNCHER_H

#include <glib.h>
#include <stdbool.h>

/* The command with `prefix` before each of its programs, or NULL if it seems to have none. The
 * caller frees it. */
GStrv hr_prefix_programs(char **command, const char **prefix);

#endif
