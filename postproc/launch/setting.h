/* What the commands that start a program read from their options and surroundings. */
#ifndef HR_LAUNCH_SETTING_H
#define HR_LAUNCH_SETTING_H

#include <stdbool.h>

/* The pattern of the profile's name: `given`, or `standard` where that is NULL, empty or a folder.
 * It is absolute, since a launcher may start the ranks in another folder. The caller frees it. */
char *hr_output_pattern(const char *given, const char *standard);

/* A failure shows when the file is written. */
void hr_make_folder_of(const char *output);

/* Whether a variable's value, which may be NULL, says yes. */
bool hr_setting_is_on(const char *value);

/* Our number among the tasks of a launcher, or NULL if none started us. */
const char *hr_task_number(void);

#endif
