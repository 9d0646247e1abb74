/* Not by getpwuid, which would load the site's directory client into the program, have every rank
 * ask its server, and wait for as long as that takes. */
#include "runtime/format/user.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool take(const char *text, char name[HR_USER_BYTES]) {
    return text && *text && snprintf(name, HR_USER_BYTES, "%s", text) < HR_USER_BYTES;
}

/* A line is name:password:number:... */
static bool take_from_line(const char *line, const char *end, const char *number,
                           char name[HR_USER_BYTES]) {
    const char *first = memchr(line, ':', (size_t)(end - line));
    const char *second = first ? memchr(first + 1, ':', (size_t)(end - first - 1)) : NULL;
    size_t digits = strlen(number);
    return second && first > line && (size_t)(end - second) > digits + 1 &&
           memcmp(second + 1, number, digits) == 0 && second[1 + digits] == ':' &&
           snprintf(name, HR_USER_BYTES, "%.*s", (int)(first - line), line) < HR_USER_BYTES;
}

/* Mapped, so that it does not count among the bytes that the program has read. */
static bool take_from_local_users(const char *number, char name[HR_USER_BYTES]) {
    int file = open("/etc/passwd", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (text == MAP_FAILED)
        return false;
    bool found = false;
    for (const char *line = text, *end; !found && line < text + size; line = end + 1) {
        end = memchr(line, '\n', (size_t)(text + size - line));
        end = end ? end : text + size;
        found = take_from_line(line, end, number, name);
    }
    munmap(text, size);
    return found;
}

const char *hr_user_name(char name[HR_USER_BYTES]) {
    char number[16];
    snprintf(number, sizeof number, "%u", (unsigned)geteuid());
    const char *jobs_owner = getenv("SLURM_JOB_UID");
    bool owns_job = !jobs_owner || strcmp(jobs_owner, number) == 0;
    if (!(owns_job && take(getenv("SLURM_JOB_USER"), name)) &&
        !take_from_local_users(number, name) && !take(getenv("USER"), name))
        take(number, name);
    return name;
}
