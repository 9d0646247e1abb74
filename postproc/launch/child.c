#include "postproc/launch/child.h"

#include "postproc/launch/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int status_without_start(int exec_errno) {
    return exec_errno == ENOENT || exec_errno == ENOTDIR ? 127 : 126;
}

struct hr_child hr_child_exec(char **command, char **environment, const char *ledger) {
    g_autofree char *mark = g_strdup_printf("%d:%s", getpid(), ledger ? ledger : "");
    g_auto(GStrv) marked = g_environ_setenv(g_strdupv(environment), "HEADROOM_RUN", mark, TRUE);
    execvpe(command[0], command, marked);
    return (struct hr_child){getpid(), errno, status_without_start(errno), 0};
}

bool hr_child_start(const char *name, void (*exec)(const void *context), const void *context,
                    struct hr_child *child, struct hr_error *error) {
    int report[2]; /* An exec that succeeds closes this pipe, and one that fails sends its errno. */
    if (pipe2(report, O_CLOEXEC) != 0)
        return hr_fail(error, "cannot start %s: %m", name);
    *child = (struct hr_child){.pid = fork()};
    if (child->pid == 0) {
        exec(context);
        int failure = errno;
        _exit(write(report[1], &failure, sizeof failure) > 0 ? status_without_start(failure) : 126);
    }
    bool started = child->pid > 0 || hr_fail(error, "cannot start %s: %m", name);
    close(report[1]);
    if (read(report[0], &child->exec_errno, sizeof(int)) != sizeof(int))
        child->exec_errno = 0;
    close(report[0]);
    return started;
}

bool hr_child_reap(struct hr_child *child, int options) {
    int status = 0;
    if (waitpid(child->pid, &status, options) == 0)
        return false;
    child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->exit_status = child->signal ? 128 + child->signal : WEXITSTATUS(status);
    return true;
}

static void wait_and_forward(struct hr_child *child, const sigset_t *awaited) {
    struct hr_witness witness = hr_witness_start();
    while (!hr_child_reap(child, WNOHANG)) {
        siginfo_t info;
        if (sigwaitinfo(awaited, &info) < 0 || info.si_signo == SIGCHLD)
            continue;
        bool has_it = hr_witness_saw(&witness, info.si_signo) && getpgid(child->pid) == getpgrp();
        if (!has_it && info.si_pid != child->pid)
            kill(child->pid, info.si_signo);
    }
    hr_witness_stop(&witness);
}

struct profiled {
    char **command, **environment;
    const char *ledger;
    /* As we inherited them. */
    sigset_t mask;
    sighandler_t on_child;
};

static void exec_profiled(const void *context) {
    const struct profiled *profiled = context;
    /* SIGKILL cannot be passed on, so the child dies with us. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, profiled->on_child);
    sigprocmask(SIG_SETMASK, &profiled->mask, NULL);
    errno = hr_child_exec(profiled->command, profiled->environment, profiled->ledger).exec_errno;
}

bool hr_child_run(char **command, char **environment, const char *ledger, struct hr_child *child,
                  struct hr_error *error) {
    static const int signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGURG};
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&awaited, signals[i]);
    struct profiled profiled = {.command = command, .environment = environment, .ledger = ledger};
    sigprocmask(SIG_BLOCK, &awaited, &profiled.mask);
    profiled.on_child = signal(SIGCHLD, SIG_DFL);
    if (!hr_child_start(command[0], exec_profiled, &profiled, child, error))
        return false;
    wait_and_forward(child, &awaited);
    return true;
}

int hr_child_mirror(const struct hr_child *child) {
    if (child->signal) {
        prctl(PR_SET_DUMPABLE, 0); /* Our core dump would replace the program's. */
        signal(child->signal, SIG_DFL);
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, child->signal);
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        raise(child->signal);
    }
    return child->exit_status;
}
