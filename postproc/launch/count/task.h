/* A task is one command run under callgrind: a rank, or the whole of a program without a launcher.
 * The tasks of a run share a folder, in which each has one named by its number. */
#ifndef HR_POSTPROC_LAUNCH_COUNT_TASK_H
#define HR_POSTPROC_LAUNCH_COUNT_TASK_H

#include "postproc/launch/child.h"

#include <glib.h>

/* What a task leaves beside callgrind's dumps. It owns its text. */
struct hr_task {
    char *folder;
    char *host, *command;
    char *original; /* The program, if a copy of it ran as HR_TASK_COPY in the folder; else "". */
    char *obstacle; /* Why Valgrind could not run it, or "". */
    int tasks;      /* How many the run has. */
    int exit_status, signal;
    double start_unix_s, total_s;
    bool ended;
};
#define HR_TASK_COPY "copy"
#define HR_TASK_DUMP "dump."

/* Runs task `number` of `tasks`, and records how it ended. */
bool hr_task_run(const char *run_folder, int number, int tasks, char **command,
                 struct hr_child *child, struct hr_error *error);

/* NULL if that task has not started. */
struct hr_task *hr_task_read(const char *run_folder, int number);
void hr_task_free(struct hr_task *task);

/* The paths in a folder whose names start so, sorted. The caller frees the array. */
GPtrArray *hr_files_in(const char *folder, const char *start);

/* Deletes a folder of ours with all that is in it. */
void hr_remove_folder(const char *folder);

#endif
