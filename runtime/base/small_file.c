#include "runtime/base/small_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

HR_THREAD_LOCAL int64_t hr_own_bytes_read;

/* Raw system calls, because libc's are cancellation points and callers hold locks. */
size_t hr_read_file(const char *path, char *text, size_t size) {
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long got = 0;
    if (file >= 0) {
        got = hr_max(0, syscall(SYS_read, file, text, size - 1));
        syscall(SYS_close, file);
    }
    __atomic_add_fetch(&hr_own_bytes_read, got, __ATOMIC_RELAXED);
    text[got] = '\0';
    return (size_t)got;
}

const char *hr_read_line(const char *path, char *text, size_t size) {
    hr_read_file(path, text, size);
    text[strcspn(text, "\n")] = '\0';
    return text;
}

int64_t hr_number_after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    if (!found)
        return -1;
    found += strlen(label);
    return strtoll(found + strspn(found, " \t:"), NULL, 10);
}

int64_t hr_field_after(const char *text, int spaces) {
    for (; text && spaces > 0; spaces--)
        text = (text = strchr(text, ' ')) ? text + 1 : NULL;
    return text && *text ? strtoll(text, NULL, 10) : -1;
}
