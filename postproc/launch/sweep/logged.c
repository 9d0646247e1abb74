#include "postproc/launch/sweep/logged.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_S = 30, STATUS_TIMED_OUT = 124, STATUS_NOT_STARTED = 126, STATUS_SIGNAL = 128 };

static volatile sig_atomic_t running_group, interruption, stops_asked;

/* A signal handler. Asks first, so that a launcher can end its ranks, and insists after that. */
static void stop_child(int signal_number) {
    int saved_errno = errno;
    if (signal_number != SIGALRM)
        interruption = signal_number;
    if (running_group) {
        kill(-running_group, stops_asked++ ? SIGKILL : SIGTERM);
        alarm(GRACE_S);
    }
    errno = saved_errno;
}

void hr_catch_interruptions(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM};
    struct sigaction action = {.sa_handler = stop_child, .sa_flags = SA_RESTART}, before;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        sigaction(signals[i], NULL, &before);
        /* As under nohup. */
        if (before.sa_handler != SIG_IGN || signals[i] == SIGALRM)
            sigaction(signals[i], &action, NULL);
    }
}

int hr_interruption(void) { return interruption; }

/* A group of its own lets one signal reach everything that a script has started. */
static void start_group(gpointer unused) {
    (void)unused;
    setpgid(0, 0);
}

/* Each run reads a redirected file from its start. A pipe or a terminal cannot be read twice. */
static bool rewind_input(void) {
    struct stat input;
    return !fstat(STDIN_FILENO, &input) && S_ISREG(input.st_mode) &&
           lseek(STDIN_FILENO, 0, SEEK_SET) == 0;
}

static bool start(char **command, char **environment, const char *log, GPid *child,
                  struct hr_error *error) {
    int output = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (output < 0)
        return hr_fail(error, "cannot write %s: %s", log, g_strerror(errno));
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                        (rewind_input() ? G_SPAWN_CHILD_INHERITS_STDIN : 0);
    g_autoptr(GError) failure = NULL;
    bool started = g_spawn_async_with_fds(NULL, command, environment, flags, start_group, NULL,
                                          child, -1, output, output, &failure);
    close(output);
    return started || hr_fail(error, "%s", failure->message);
}

int hr_run_logged(char **command, char **environment, const char *log, unsigned timeout_s,
                  struct hr_error *error) {
    GPid child = 0;
    if (!start(command, environment, log, &child, error))
        return STATUS_NOT_STARTED;
    stops_asked = 0;
    running_group = child;
    alarm(timeout_s);
    if (interruption && !stops_asked)
        stop_child(interruption);
    int status = 0;
    waitpid(child, &status, 0);
    running_group = 0;
    alarm(0);

    if (stops_asked && !interruption) {
        hr_fail(error, "stopped at the limit of %u s", timeout_s);
        return STATUS_TIMED_OUT;
    }
    if (WIFSIGNALED(status)) {
        hr_fail(error, "killed by signal %d (%s)", WTERMSIG(status), g_strsignal(WTERMSIG(status)));
        return STATUS_SIGNAL + WTERMSIG(status);
    }
    hr_fail(error, "exit status %d", WEXITSTATUS(status));
    return WEXITSTATUS(status);
}
