#include "postproc/launch/sweep/logged.h"

#include "postproc/launch/child.h"
#include "postproc/launch/sweep/orphans.h"
#include "runtime/format/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum { STATUS_NOT_STARTED = 126 };

static volatile sig_atomic_t running_group, grace_s, interruption, stops_asked, continued;

/* A signal handler. Asks first, so that a launcher can end its ranks, and insists after that. */
static void stop_child(int signal_number) {
    int saved_errno = errno;
    if (signal_number != SIGALRM)
        interruption = signal_number;
    if (running_group) {
        kill(-running_group, stops_asked++ ? SIGKILL : SIGTERM);
        alarm((unsigned)grace_s);
    }
    errno = saved_errno;
}

static void note_continuation(int signal_number) { continued = signal_number; }

void hr_catch_interruptions(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM};
    struct sigaction action = {.sa_handler = stop_child, .sa_flags = SA_RESTART}, before;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        sigaction(signals[i], NULL, &before);
        /* As under nohup. */
        if (before.sa_handler != SIG_IGN || signals[i] == SIGALRM)
            sigaction(signals[i], &action, NULL);
    }
    action.sa_handler = note_continuation;
    sigaction(SIGCONT, &action, NULL);
    signal(SIGCHLD, SIG_DFL); /* If it is ignored, every command seems to succeed. */
}

int hr_interruption(void) { return interruption; }

void hr_die_if_interrupted(void) {
    if (interruption) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
}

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

struct streams {
    const struct hr_logged *run;
    int log, errors; /* Neither is a standard stream. */
};

static void exec_logged(const void *context) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE};
    const struct streams *streams = context;
    const struct hr_logged *run = streams->run;
    setpgid(0, 0); /* So that one signal reaches everything that a script has started. */
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        signal(signals[i], SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* For when we are killed outright. */
    dup2(streams->log, STDOUT_FILENO);
    dup2(streams->errors, STDERR_FILENO);
    if (run->input || !rewind_input())
        dup2(open(run->input ? run->input : "/dev/null", O_RDONLY), STDIN_FILENO);
    close_others_on_exec();
    execvpe(run->command[0], run->command, run->environment);
}

static int open_log(const char *path, struct hr_error *error) {
    int opened = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (opened < 0) {
        hr_fail(error, "cannot write %s: %s", path, g_strerror(errno));
        return -1;
    }
    return hr_above_standard_streams(opened);
}

static void wait_with_limit(struct hr_child *child, const struct hr_logged *run) {
    stops_asked = 0;
    grace_s = (sig_atomic_t)run->grace_s;
    running_group = child->pid;
    long long limit_us = llround(ceil(run->limit_s * 1e6));
    struct itimerval timer = {.it_value = {limit_us / G_USEC_PER_SEC, limit_us % G_USEC_PER_SEC}};
    setitimer(ITIMER_REAL, &timer, NULL);
    if (interruption && !stops_asked)
        stop_child(interruption);
    hr_child_reap(child, 0);
    running_group = 0;
    alarm(0);
}

static bool run_to_end(struct hr_logged *run, struct hr_child *child, struct hr_error *error) {
    struct streams streams = {run, open_log(run->log, error), -1};
    if (streams.log < 0)
        return false;
    streams.errors = run->errors ? open_log(run->errors, error) : streams.log;
    continued = 0;
    gint64 start_us = g_get_monotonic_time();
    bool started =
        streams.errors >= 0 && hr_child_start(run->command[0], exec_logged, &streams, child, error);
    if (started)
        wait_with_limit(child, run);
    run->elapsed_s = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    run->was_suspended = continued;
    close(streams.log);
    if (run->errors && streams.errors >= 0)
        close(streams.errors);
    return started;
}

int hr_run_logged(struct hr_logged *run, struct hr_error *error) {
    g_autoptr(GArray) earlier = hr_adopt_orphans();
    struct hr_child child;
    if (!run_to_end(run, &child, error))
        return STATUS_NOT_STARTED;
    if (stops_asked || interruption || child.exit_status)
        hr_end_orphans(earlier, stops_asked ? child.pid : 0, stops_asked > 1 ? 0 : run->grace_s);
    if (child.exec_errno) {
        hr_fail(error, "cannot run %s: %s", run->command[0], g_strerror(child.exec_errno));
        return STATUS_NOT_STARTED;
    }
    run->timed_out = stops_asked && !interruption;
    if (run->timed_out) {
        hr_fail(error, "stopped at the limit of %.*f s", run->limit_s != floor(run->limit_s),
                run->limit_s);
        return HR_STATUS_TIMED_OUT;
    }
    if (child.signal)
        hr_fail(error, "killed by signal %d (%s)", child.signal, g_strsignal(child.signal));
    else
        hr_fail(error, "exit status %d", child.exit_status);
    return child.exit_status;
}
