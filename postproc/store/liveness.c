#include "postproc/store/liveness.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A process that started after the rank's last save has only inherited its id. */
static bool is_alive_here(const struct hr_rank *rank) {
    enum { STATE = 0, THREADS = 17, START_TICKS = 19, CLOCK_SLACK_S = 2 }; /* After the name. */
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", rank->pid), *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    if (!name_end)
        return false;
    g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", -1);
    if (g_strv_length(fields) <= START_TICKS ||
        (strchr("ZX", fields[STATE][0]) && g_ascii_strtod(fields[THREADS], NULL) <= 1))
        return false;
    double age_s = seconds_on(CLOCK_BOOTTIME) -
                   g_ascii_strtod(fields[START_TICKS], NULL) / (double)sysconf(_SC_CLK_TCK);
    return seconds_on(CLOCK_REALTIME) - age_s <= rank->saved_unix_s + CLOCK_SLACK_S;
}

/* With hidepid, /proc lacks other users' processes, so no more is known of one than on another
 * host. The null signal still tells that it exists. */
static bool is_hidden(const struct hr_rank *rank) {
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", rank->pid);
    return rank->pid > 0 && kill(rank->pid, 0) != 0 && errno == EPERM && access(path, R_OK) != 0;
}

double hr_last_saved(const struct hr_profile *profile) {
    double last = 0;
    HR_EACH(rank, profile, ranks)
        last = fmax(last, rank->saved_unix_s);
    return last;
}

bool hr_is_here(const struct hr_rank *rank) {
    return strcmp(rank->host, g_get_host_name()) == 0 ||
           g_strcmp0(rank->host, g_getenv("SLURMD_NODENAME")) == 0;
}

enum hr_liveness hr_liveness(const struct hr_profile *profile) {
    bool any_elsewhere = false, any_died = false;
    HR_EACH(rank, profile, ranks) {
        bool here = hr_is_here(rank) && !is_hidden(rank);
        if (here && is_alive_here(rank))
            return HR_RUNNING;
        any_elsewhere |= !here;
        any_died |= !rank->complete && (here || rank->ending[0]);
    }
    /* Launchers end the whole job when one rank dies. */
    double heard_unix_s = fmax(hr_last_saved(profile), profile->heartbeat_unix_s);
    bool silent = seconds_on(CLOCK_REALTIME) - heard_unix_s > HR_SILENCE_S;
    return any_elsewhere && !any_died && !silent ? HR_MAYBE_RUNNING : HR_ENDED;
}

bool hr_supersedes(const struct hr_profile *written, const struct hr_profile *spooled) {
    const struct hr_rank *first = spooled->ranks.rows;
    bool has_first = false;
    HR_EACH(rank, written, ranks)
        has_first |= rank->rank == first->rank && rank->pid == first->pid &&
                     strcmp(rank->host, first->host) == 0 &&
                     rank->saved_unix_s >= first->saved_unix_s;
    return has_first && written->ranks.count >= spooled->ranks.count &&
           written->run.rows->start_unix_s <= hr_last_saved(spooled) &&
           hr_last_saved(written) >= hr_last_saved(spooled);
}
