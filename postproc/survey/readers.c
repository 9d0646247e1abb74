#include "postproc/survey/readers.h"

#include "postproc/isa/mca_memo.h"
#include "postproc/util/words.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FILES_IN_A_LIFE = 500, /* HDF5 keeps a little of each file. */
    MOST_ANSWER_BYTES = 1 << 28,
    MIB = 1 << 20,
};
static const double LEAST_LIMIT_S = 20, MOST_LIMIT_S = 600;
/* A file may take this many times its CPU time on the clock, for a slow disk and for llvm-mca. */
static const double PATIENCE = 10;

struct reader {
    pid_t pid; /* 0 while there is no process. */
    int socket;
    size_t files; /* That this process was given. */
    bool is_busy;
    double deadline_s;
    struct hr_found found;
};

struct hr_readers {
    struct hr_reader_options options;
    struct reader all[];
};

static double now_s(void) { return 1e-6 * (double)g_get_monotonic_time(); }

static double limit_for(const struct hr_readers *readers, const struct hr_found *found) {
    return readers->options.limit_s > 0
               ? readers->options.limit_s
               : fmin(LEAST_LIMIT_S + floor((double)found->bytes / MIB), MOST_LIMIT_S);
}

static bool send_all(int socket, const void *bytes, size_t size) {
    return send(socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_all(int socket, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t step = recv(socket, (char *)bytes + done, size - done, 0);
        if (step <= 0 && !(step < 0 && errno == EINTR))
            return false;
        done += (size_t)MAX(step, 0);
    }
    return true;
}

/* The readers may add half of the host's memory to what they inherit, and are the first to go. */
static void limit_memory(int readers) {
    enum { DATA_PAGES = 5 };
    double page_bytes = (double)sysconf(_SC_PAGESIZE);
    g_autofree char *text = NULL;
    struct rlimit limit;
    if (g_file_get_contents("/proc/self/statm", &text, NULL, NULL) &&
        getrlimit(RLIMIT_DATA, &limit) == 0) {
        g_auto(GStrv) fields = g_strsplit(text, " ", -1);
        double more =
            fmax((double)sysconf(_SC_PHYS_PAGES) * page_bytes / 2 / readers, 1024.0 * MIB);
        rlim_t bytes = (rlim_t)(g_ascii_strtod(fields[DATA_PAGES], NULL) * page_bytes + more);
        limit.rlim_cur = MIN(limit.rlim_cur, bytes);
        setrlimit(RLIMIT_DATA, &limit);
    }
    g_file_set_contents_full("/proc/self/oom_score_adj", "1000", -1, G_FILE_SET_CONTENTS_NONE, 0,
                             NULL);
}

static G_GNUC_NORETURN void serve(const struct hr_readers *readers, int socket) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    limit_memory(readers->options.count);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPROF, SIG_DFL);
    /* A library's last words could hold the file's text. */
    socket = fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int nowhere = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nowhere, stream);
    for (struct hr_found found; receive_all(socket, &found, sizeof found);) {
        double limit_s = limit_for(readers, &found);
        struct timeval limit = {(time_t)limit_s, (suseconds_t)(1e6 * fmod(limit_s, 1))};
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value = limit}, NULL);
        g_autoptr(GByteArray) answer = hr_answer_for(&found);
        guint size = answer->len;
        g_byte_array_prepend(answer, (guint8 *)&size, sizeof size);
        if (!send_all(socket, answer->data, answer->len))
            break;
    }
    _exit(0);
}

static bool start(struct hr_readers *readers, struct reader *reader) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    hr_start_mca_memo();
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        serve(readers, ends[1]);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = (time_t)LEAST_LIMIT_S},
               sizeof(struct timeval));
    *reader = (struct reader){.pid = pid, .socket = ends[0], .found = reader->found};
    return true;
}

/* Returns the signal that it died of, or 0. One that is stuck in a file system may never die. */
static int stop(struct reader *reader, bool may_be_stuck) {
    int status = 0;
    kill(reader->pid, SIGKILL);
    waitpid(reader->pid, &status, may_be_stuck ? WNOHANG : 0);
    close(reader->socket);
    reader->pid = 0;
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void deliver(struct hr_readers *readers, struct reader *reader, GByteArray *answer) {
    reader->is_busy = false;
    readers->options.deliver(readers->options.context, &reader->found, answer);
    g_byte_array_unref(answer);
}

static void ask(struct hr_readers *readers, struct reader *reader) {
    if (!reader->pid && !start(readers, reader)) {
        deliver(readers, reader,
                hr_answer_without_job(HR_HOLDS_FOR_NOW, HR_UNREADABLE,
                                      "No process could be started to read it: %s",
                                      g_strerror(errno)));
        return;
    }
    reader->files++;
    reader->is_busy = true;
    reader->deadline_s = now_s() + PATIENCE * limit_for(readers, &reader->found);
    /* If it has died, the wait for its answer finds that out. */
    send_all(reader->socket, &reader->found, sizeof reader->found);
}

static void explain_death(struct hr_readers *readers, struct reader *reader) {
    int cause = stop(reader, false);
    if (cause == SIGPROF)
        deliver(readers, reader,
                hr_answer_without_job(
                    HR_HOLDS_IN_TIME, HR_DAMAGED,
                    "Reading it took over %s of CPU time, so it is probably damaged (--timeout "
                    "allows more)",
                    hr_show(HR_KIND_SECONDS, limit_for(readers, &reader->found)).text));
    else if (reader->files > 1) /* An earlier file may have done the harm. */
        ask(readers, reader);
    else if (cause == SIGSEGV || cause == SIGBUS || cause == SIGFPE || cause == SIGABRT)
        deliver(readers, reader,
                hr_answer_without_job(HR_HOLDS, HR_DAMAGED,
                                      "It is damaged: it crashed the process that read it (%s)",
                                      g_strsignal(cause)));
    else
        deliver(
            readers, reader,
            hr_answer_without_job(HR_HOLDS_FOR_NOW, HR_UNREADABLE,
                                  "The process that read it ended, perhaps for lack of memory"));
}

static void collect(struct hr_readers *readers, struct reader *reader) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    guint size = 0;
    struct hr_answer answer;
    if (!receive_all(reader->socket, &size, sizeof size) || size > MOST_ANSWER_BYTES ||
        !receive_all(reader->socket, g_byte_array_set_size(bytes, size)->data, size) ||
        !hr_parse_answer(bytes->data, size, &answer)) {
        explain_death(readers, reader);
        return;
    }
    /* After a failure, the library may be in any state. */
    bool has_failed = !answer.job && (answer.kind == HR_DAMAGED || answer.kind == HR_UNREADABLE);
    g_free(answer.job);
    if (has_failed || reader->files >= FILES_IN_A_LIFE)
        stop(reader, false);
    deliver(readers, reader, g_steal_pointer(&bytes));
}

static void give_up(struct hr_readers *readers, struct reader *reader) {
    stop(reader, true);
    deliver(readers, reader,
            hr_answer_without_job(
                HR_HOLDS_FOR_NOW, HR_UNREADABLE, "Reading it had not ended after %s",
                hr_show(HR_KIND_SECONDS, PATIENCE * limit_for(readers, &reader->found)).text));
}

/* False if no reader is busy. */
static bool wait_for_any(struct hr_readers *readers) {
    int count = readers->options.count;
    g_autofree struct pollfd *sockets = g_new(struct pollfd, count);
    double deadline_s = INFINITY;
    for (int i = 0; i < count; i++) {
        const struct reader *reader = &readers->all[i];
        sockets[i] = (struct pollfd){reader->is_busy ? reader->socket : -1, POLLIN, 0};
        if (reader->is_busy)
            deadline_s = fmin(deadline_s, reader->deadline_s);
    }
    if (isinf(deadline_s))
        return false;
    if (poll(sockets, (nfds_t)count, (int)ceil(1000 * fmin(fmax(deadline_s - now_s(), 0), 60))) < 0)
        return true;
    double polled_s = now_s();
    for (int i = 0; i < count; i++)
        if (sockets[i].revents)
            collect(readers, &readers->all[i]);
        else if (readers->all[i].is_busy && polled_s >= readers->all[i].deadline_s)
            give_up(readers, &readers->all[i]);
    return true;
}

struct hr_readers *hr_readers_new(struct hr_reader_options options) {
    struct hr_readers *readers =
        g_malloc0(sizeof *readers + (size_t)options.count * sizeof *readers->all);
    readers->options = options;
    signal(SIGCHLD, SIG_DFL); /* If it was ignored, the cause of a death would be lost. */
    return readers;
}

void hr_readers_give(struct hr_readers *readers, const struct hr_found *found) {
    do
        for (struct reader *reader = readers->all; reader < readers->all + readers->options.count;
             reader++)
            if (!reader->is_busy) {
                reader->found = *found;
                ask(readers, reader);
                return;
            }
    while (wait_for_any(readers));
}

void hr_readers_finish(struct hr_readers *readers) {
    while (wait_for_any(readers))
        continue;
    for (int i = 0; i < readers->options.count; i++)
        if (readers->all[i].pid)
            stop(&readers->all[i], false);
    g_free(readers);
}
