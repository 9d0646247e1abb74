#include "postproc/launch/sweep/logged.h"

#include "postproc/launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GRACE_S = 30, STATUS_TIMED_OUT = 124, STATUS_NOT_STARTED = 126 };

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

/* Each run reads a redirected file from its start. A pipe or a terminal cannot be read twice. */
static bool rewind_input(void) {
    struct stat input;
    return !fstat(STDIN_FILENO, &input) && S_ISREG(input.st_mode) &&
           lseek(STDIN_FILENO, 0, SEEK_SET) == 0;
}

static void close_others_on_exec(void) {
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        int descriptor = (int)g_ascii_strtoll(name, NULL, 10);
        if (descriptor > STDERR_FILENO)
            fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
}

struct logged {
    char **command, **environment;
    int log;
};

static void exec_logged(const void *context) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE};
    const struct logged *logged = context;
    setpgid(0, 0); /* So that one signal reaches everything that a script has started. */
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        signal(signals[i], SIG_DFL);
    /* Through a copy, since dup2 would leave a log that is a standard stream closed on exec. */
    int log = fcntl(logged->log, F_DUPFD, STDERR_FILENO + 1);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    if (logged->log == STDIN_FILENO || !rewind_input())
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    close_others_on_exec();
    execvpe(logged->command[0], logged->command, logged->environment);
}

static void wait_with_limit(struct hr_child *child, unsigned timeout_s) {
    stops_asked = 0;
    running_group = child->pid;
    alarm(timeout_s);
    if (interruption && !stops_asked)
        stop_child(interruption);
    hr_child_reap(child, 0);
    running_group = 0;
    alarm(0);
}

int hr_run_logged(char **command, char **environment, const char *log, unsigned timeout_s,
                  struct hr_error *error) {
    struct logged logged = {command, environment,
                            open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666)};
    if (logged.log < 0) {
        hr_fail(error, "cannot write %s: %s", log, g_strerror(errno));
        return STATUS_NOT_STARTED;
    }
    struct hr_child child;
    bool started = hr_child_start(command[0], exec_logged, &logged, &child, error);
    close(logged.log);
    if (!started)
        return STATUS_NOT_STARTED;
    wait_with_limit(&child, timeout_s);
    if (child.exec_errno) {
        hr_fail(error, "cannot run %s: %s", command[0], g_strerror(child.exec_errno));
        return STATUS_NOT_STARTED;
    }
    if (stops_asked && !interruption) {
        hr_fail(error, "stopped at the limit of %u s", timeout_s);
        return STATUS_TIMED_OUT;
    }
    if (child.signal)
        hr_fail(error, "killed by signal %d (%s)", child.signal, g_strsignal(child.signal));
    else
        hr_fail(error, "exit status %d", child.exit_status);
    return child.exit_status;
}
