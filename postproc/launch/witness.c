#include "postproc/launch/witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void answer_questions(int socket) {
    enum { PATIENCE_NS = 100000000 };
    /* Renamed, so that `pkill headroom` misses the witness. */
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, '-', strlen(program_invocation_name));
    for (int number; recv(socket, &number, sizeof number, 0) == sizeof number;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        bool seen = sigtimedwait(&asked, NULL, &(struct timespec){0, PATIENCE_NS}) == number;
        send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct hr_witness hr_witness_start(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct hr_witness){-1, -1};
    struct hr_witness witness = {fork(), ends[0]};
    if (witness.pid == 0) {
        close(ends[0]);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    return witness;
}

bool hr_witness_saw(const struct hr_witness *witness, int signal) {
    bool seen = false;
    return send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
           recv(witness->socket, &seen, sizeof seen, 0) > 0 && seen;
}

void hr_witness_stop(const struct hr_witness *witness) {
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, NULL, 0);
}
