#include "postproc/launch/sweep/orphans.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_US = 20000, KILLING_US = 2 * G_USEC_PER_SEC };

/* Reaps those that have ended. waitpid fails for a process that is not our child. */
static GArray *living_children(void) {
    GArray *children = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (pid > 0 && waitpid(pid, NULL, WNOHANG) == 0)
            g_array_append_val(children, pid);
    }
    return children;
}

static bool holds(const GArray *pids, pid_t pid) {
    for (guint i = 0; i < pids->len; i++)
        if (g_array_index(pids, pid_t, i) == pid)
            return true;
    return false;
}

GArray *hr_adopt_orphans(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return living_children();
}

void hr_end_orphans(const GArray *earlier, pid_t asked_group, unsigned grace_s) {
    g_autoptr(GArray) asked = g_array_new(false, false, sizeof(pid_t));
    gint64 deadline_us = g_get_monotonic_time() + (gint64)grace_s * G_USEC_PER_SEC;
    /* A process that is stuck in the kernel outlasts even SIGKILL, so the wait has an end. */
    for (bool any = true; any && g_get_monotonic_time() < deadline_us + KILLING_US;) {
        g_usleep(POLL_US);
        g_autoptr(GArray) children = living_children();
        any = false;
        for (guint i = 0; i < children->len; i++) {
            pid_t pid = g_array_index(children, pid_t, i);
            if (holds(earlier, pid))
                continue;
            any = true;
            if (g_get_monotonic_time() >= deadline_us) {
                kill(pid, SIGKILL);
            } else if (!holds(asked, pid) && getpgid(pid) != asked_group) {
                /* Only once: mpirun takes a second signal as an order to abandon its ranks. */
                kill(pid, SIGTERM);
                g_array_append_val(asked, pid);
            }
        }
    }
}
