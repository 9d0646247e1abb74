#include "runtime/probes/system/look.h"

#include "runtime/base/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TEXT_BYTES = 256, MOST_WORDS = 9 };

static enum hr_sight explain_failure(int error) {
    if (error == EACCES || error == EPERM)
        hr_note(
            HR_NOTE_EXPLAINS, "blocked",
            "The kernel does not let Headroom read /proc/self/task/*/syscall, so it cannot tell "
            "where threads were blocked. That happens in a process that is not dumpable, as "
            "after setuid, and under some security modules.");
    else if (error == ENOENT)
        hr_note(HR_NOTE_EXPLAINS, "blocked",
                "There is no /proc/self/task/*/syscall here, so Headroom cannot tell where threads "
                "were blocked. Mount /proc.");
    else
        return HR_NOT_SEEN;
    return HR_NOT_ALLOWED;
}

/* Returns 0 or an errno. */
static int read_state(pid_t tid, char text[TEXT_BYTES]) {
    snprintf(text, TEXT_BYTES, "/proc/self/task/%d/syscall", tid);
    long file = syscall(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    /* The program may close or replace any descriptor meanwhile. This way of reading takes no data
     * from one of its own, and one that gives another answer is left open. */
    long got = syscall(SYS_pread64, file, text, TEXT_BYTES - 1, 0);
    int error = got < 0 ? errno : 0;
    text[hr_max(got, 0)] = '\0';
    bool is_ours = got < 0 ? error != EBADF && error != ESPIPE && error != EISDIR
                           : strcmp(text, "running\n") == 0 || strstr(text, " 0x");
    if (is_ours)
        syscall(SYS_close, file);
    return is_ours ? error : EBADF;
}

enum hr_sight hr_look_at(const struct hr_slot *slot, struct hr_kernel_call *call,
                         struct hr_path *path) {
    char text[TEXT_BYTES], *rest = text;
    int error = read_state(slot->tid, text);
    if (error)
        return explain_failure(error);
    /* The call and its six arguments, or -1; then the stack pointer and the instruction. */
    uintptr_t words[MOST_WORDS] = {0};
    size_t count = 0;
    while (count < MOST_WORDS && *rest && strchr(" -0123456789", *rest))
        words[count++] = strtoull(rest, &rest, 0);
    if (count < 3 || !words[count - 1])
        return HR_SEEN_RUNNING;
    call->number = count == MOST_WORDS ? (int)words[0] : -1;
    memcpy(call->arguments, words + 1, sizeof call->arguments);
    struct hr_walk walk;
    hr_walk_from_frame(&walk, (struct hr_frame){.pc = words[count - 1], .sp = words[count - 2]});
    hr_take_path(path, slot, &walk);
    return HR_SEEN_BLOCKED;
}
