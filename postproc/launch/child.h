/* Runs a command so that whoever started us can hardly tell that we stand in between. */
#ifndef HR_LAUNCH_CHILD_H
#define HR_LAUNCH_CHILD_H

#include "runtime/profile/error.h"

#include <sys/types.h>

struct hr_child {
    pid_t pid;
    int exec_errno;  /* Why the command could not start, or 0. */
    int exit_status; /* As a shell gives it: 126 or 127 if it could not start. */
    int signal;      /* The one that killed it, or 0. */
};

/* Becomes the command, marked for the runtime as the one to profile. `ledger` may be NULL. Returns
 * only if it cannot start. */
struct hr_child hr_child_exec(char **command, char **environment, const char *ledger);

/* Runs the command in a new process, passes signals on to it, and waits. They stay blocked, so that
 * the caller can finish its work. */
bool hr_child_run(char **command, char **environment, const char *ledger, struct hr_child *child,
                  struct hr_error *error);

/* Dies of the signal that killed the child, or else returns its status. */
int hr_child_mirror(const struct hr_child *child);

#endif
