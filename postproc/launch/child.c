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

static void wait_and_forward(struct hr_child *child, const sigset_t *awaited) {
    int status = 0;
    struct hr_witness witness = hr_witness_start();
    while (waitpid(child->pid, &status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(awaited, &info) < 0 || info.si_signo == SIGCHLD)
            continue;
        bool has_it = hr_witness_saw(&witness, info.si_signo) && getpgid(child->pid) == getpgrp();
        if (!has_it && info.si_pid != child->pid)
            kill(child->pid, info.si_signo);
    }
    hr_witness_stop(&witness);
    child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->exit_status = child->signal ? 128 + child->signal : WEXITSTATUS(status);
}

bool hr_child_run(char **command, char **environment, const char *ledger, struct hr_child *child,
                  struct hr_error *error) {
    static const int signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGURG};
    sigset_t awaited, inherited_mask;
    sigemptyset(&awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&awaited, signals[i]);
    int exec_report[2];
    if (pipe2(exec_report, O_CLOEXEC) != 0)
        return hr_fail(error, "cannot start %s: %m", command[0]);
    sigprocmask(SIG_BLOCK, &awaited, &inherited_mask);
    sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL);
    *child = (struct hr_child){.pid = fork()};
    if (child->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* The one signal that we cannot pass on. */
        signal(SIGCHLD, inherited_action);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        struct hr_child failed = hr_child_exec(command, environment, ledger);
        _exit(write(exec_report[1], &failed.exec_errno, sizeof(int)) > 0 ? failed.exit_status
                                                                         : 126);
    }
    bool started = child->pid > 0 || hr_fail(error, "cannot start %s: %m", command[0]);
    close(exec_report[1]);
    if (read(exec_report[0], &child->exec_errno, sizeof(int)) != sizeof(int))
        child->exec_errno = 0;
    close(exec_report[0]);
    if (started)
        wait_and_forward(child, &awaited);
    return started;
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
