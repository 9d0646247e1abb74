#include "runtime/format/output_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool hr_absolute_pattern(const char *value, const char *standard, const char *folder,
                         const char *home, char output[PATH_MAX]) {
    const char *base = *value == '/' ? "" : folder;
    if (strncmp(value, "~/", 2) == 0 && home) {
        base = home;
        value += 2;
    }
    char path[PATH_MAX];
    const char *slash = *value == '/' ? "" : "/";
    struct stat status;
    bool is_folder = snprintf(path, sizeof path, "%s%s%s", base, slash, value) < PATH_MAX &&
                     stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    bool ends_in_slash = *value && value[strlen(value) - 1] == '/';
    /* The working folder's name is no pattern. */
    size_t length = 0;
    for (; *base && length + 2 < PATH_MAX; base++) {
        if (*base == '%')
            output[length++] = '%';
        output[length++] = *base;
    }
    int rest = snprintf(output + length, PATH_MAX - length, "%s%s%s%s", slash, value,
                        is_folder && !ends_in_slash ? "/" : "",
                        is_folder || ends_in_slash ? standard : "");
    return length + (size_t)rest < PATH_MAX - 1;
}

enum { SCRATCH_BYTES = HOST_NAME_MAX + 1 };

/* NULL for an unknown letter. */
static const char *meaning(char letter, const char *program, pid_t pid,
                           char scratch[SCRATCH_BYTES]) {
    const char *job = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");
    struct tm now;
    snprintf(scratch, SCRATCH_BYTES, "%d", pid);
    switch (letter) {
    case 'j':
        return job ? job : scratch;
    case 's':
        return step ? step : "0";
    case 'e':
        return program;
    case 'h':
        gethostname(scratch, SCRATCH_BYTES);
        return scratch;
    case 'p':
        return scratch;
    case 't':
        strftime(scratch, SCRATCH_BYTES, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
        return scratch;
    case '%':
        return "%";
    default:
        return NULL;
    }
}

bool hr_output_name(const char *pattern, const char *program, pid_t pid, char name[PATH_MAX]) {
    size_t length = 0;
    name[0] = '\0';
    for (const char *at = pattern; *at && length < PATH_MAX; at++) {
        char scratch[SCRATCH_BYTES];
        const char *text = *at == '%' ? meaning(at[1], program, pid, scratch) : NULL;
        length += (size_t)snprintf(name + length, PATH_MAX - length, "%s",
                                   text ? text : (char[]){*at, '\0'});
        at += text != NULL;
    }
    return length < PATH_MAX;
}
