/* Starts commands and learns how they ended. */
#ifndef HR_LAUNCH_CHILD_H
#define HR_LAUNCH_CHILD_H

#include "runtime/format/error.h"

#include <sys/types.h>

struct hr_child {
    pid_t pid;
    int exec_errno;  /* Why the command could not start, or 0. */
    int exit_status; /* As a shell gives it: 126 or 127 if it could not start. */
    int signal;      /* The one that killed it, or 0. */
};

/* Forks, and calls `exec` in the new process. That returns only if it fails, with errno set. False
 * if there is no new process. `name` is for messages. */
bool hr_child_start(const char *name, void (*exec)(const void *context), const void *context,
                    struct hr_child *child, struct hr_error *error);

/* Whether it has ended, and then sets its status. `options` are those of waitpid. */
bool hr_child_reap(struct hr_child *child, int options);

/* Becomes the command, marked for the runtime as the one to profile. `ledger` may be NULL. Returns
 * only if it cannot start. */
struct hr_child hr_child_exec(char **command, char **environment, const char *ledger);

/* Runs that in a new process, so that whoever started us can hardly tell that we stand in between:
 * passes signals on to it, and waits. They stay blocked, so that the caller can finish its work. */
bool hr_child_run(char **command, char **environment, const char *ledger, struct hr_child *child,
                  struct hr_error *error);

/* Dies of the signal that killed the child, or else returns its status. */
int hr_child_mirror(const struct hr_child *child);

#endif
