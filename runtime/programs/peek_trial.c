/* headroom-peek: makes the system call of base/peek.c, so that a seccomp filter that forbids it
 * kills this process and not the program. */
#include "runtime/programs/private_program.h"

#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

int main(void) {
    char from = 0, to;
    hr_contain_helper();
    prctl(PR_SET_DUMPABLE, 0); /* A core that goes to a pipe ignores the limit on its size. */
    process_vm_readv(getpid(), &(struct iovec){&to, 1}, 1, &(struct iovec){&from, 1}, 1, 0);
    return 0;
}
