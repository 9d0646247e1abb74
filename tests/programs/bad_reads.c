/* Preloaded, it makes pread crash, spin or stick, as the name of the file says. */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset) {
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    (void)!readlink(link, path, sizeof path - 1);
    if (strstr(path, "/crashes.h5"))
        raise(SIGSEGV);
    while (strstr(path, "/spins.h5"))
        getppid();
    while (strstr(path, "/sticks.h5"))
        pause();
    return syscall(SYS_pread64, descriptor, bytes, size, offset);
}

ssize_t pread64(int descriptor, void *bytes, size_t size, off_t offset) {
    return pread(descriptor, bytes, size, offset);
}
