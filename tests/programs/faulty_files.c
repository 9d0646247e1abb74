/* A library to preload that makes the file system misbehave, as FAULT says:
 *
 *   write     writes to a profile's draft fail with EIO, from number FAULT_AT on
 *   lose      that one write claims success and writes nothing
 *   kill      the process is killed at that write
 *   remove    it is killed when it starts to remove the spool
 *   rename    there is no RENAME_NOREPLACE, as on NFS
 *   link      nor are there hard links
 *   locks     every lock fails
 *
 * With FAULT_RANK, only that rank of Open MPI or MPICH is affected. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool fault_is(const char *kind) {
    const char *fault = getenv("FAULT"), *only = getenv("FAULT_RANK");
    const char *rank = getenv(getenv("PMI_RANK") ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK");
    return fault && strcmp(fault, kind) == 0 && (!only || (rank && strcmp(only, rank) == 0));
}

static int fail(int cause) {
    errno = cause;
    return -1;
}

static bool is_draft(int descriptor) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/.headroom-") &&
           !strstr(path, "/.headroom-run-") && !strstr(path, ".sm") && !strstr(path, ".lock");
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
    static long writes;
    const char *at = getenv("FAULT_AT");
    long late = at && is_draft(descriptor) ? ++writes - strtol(at, NULL, 10) : -1;
    if (late >= 0 && fault_is("kill"))
        raise(SIGKILL);
    if (late >= 0 && fault_is("write"))
        return fail(EIO);
    if (late == 0 && fault_is("lose"))
        return (ssize_t)size;
    return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

int unlinkat(int folder, const char *name, int flags) {
    if (fault_is("remove") && strncmp(name, "node-", 5) == 0)
        raise(SIGKILL);
    return (int)syscall(SYS_unlinkat, folder, name, flags);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    if (fault_is("rename") || fault_is("link"))
        return fail(EINVAL);
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int link(const char *from, const char *to) {
    return fault_is("link") ? fail(EPERM) : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int flock(int descriptor, int operation) {
    return fault_is("locks") ? fail(ENOLCK) : (int)syscall(SYS_flock, descriptor, operation);
}

int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    long argument = va_arg(arguments, long);
    va_end(arguments);
    if (fault_is("locks") && (command == F_SETLK || command == F_SETLKW))
        return fail(ENOLCK);
    return (int)syscall(SYS_fcntl, descriptor, command, argument);
}
