#include "runtime/format/output_name.h"

#include "runtime/format/user.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LETTERS "jsauehptFYmd"

/* Takes "~/" off the value. */
static const char *base_of(const char **value, const char *folder, const char *home) {
    if (strncmp(*value, "~/", 2) != 0 || !home)
        return **value == '/' ? "" : folder;
    *value += 2;
    return home;
}

static bool ends_in_slash(const char *value) { return !*value || value[strlen(value) - 1] == '/'; }

bool hr_pattern_is_folder(const char *value, const char *folder, const char *home) {
    const char *base = base_of(&value, folder, home);
    char path[PATH_MAX];
    struct stat status;
    return ends_in_slash(value) || (!value[hr_fixed_length(value)] &&
                                    snprintf(path, sizeof path, "%s/%s", base, value) < PATH_MAX &&
                                    stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

bool hr_absolute_pattern(const char *value, const char *file, const char *folder, const char *home,
                         char output[PATH_MAX]) {
    const char *base = base_of(&value, folder, home);
    /* The working folder's name is no pattern. */
    size_t length = 0;
    for (; *base && length + 2 < PATH_MAX; base++) {
        if (*base == '%')
            output[length++] = '%';
        output[length++] = *base;
    }
    int rest = snprintf(output + length, PATH_MAX - length, "%s%s%s%s", *value == '/' ? "" : "/",
                        value, file && !ends_in_slash(value) ? "/" : "", file ? file : "");
    return length + (size_t)rest < PATH_MAX - 1;
}

static bool is_pattern(const char *at) { return *at == '%' && at[1] && strchr(LETTERS, at[1]); }

size_t hr_fixed_length(const char *pattern) {
    const char *at = pattern;
    while (*at && !is_pattern(at))
        at += strncmp(at, "%%", 2) == 0 ? 2 : 1;
    return (size_t)(at - pattern);
}

const char *hr_unknown_pattern(const char *pattern) {
    for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2)
        if (at[1] != '%' && !is_pattern(at))
            return at;
    return NULL;
}

static const char *variable_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static const char *date(time_t when, const char *format, char scratch[HR_USER_BYTES]) {
    struct tm local;
    strftime(scratch, HR_USER_BYTES, format, localtime_r(&when, &local));
    return scratch;
}

static const char *meaning(char letter, time_t when, const char *program, pid_t pid,
                           char scratch[HR_USER_BYTES]) {
    snprintf(scratch, HR_USER_BYTES, "%d", pid);
    switch (letter) {
    case 'j':
        return variable_or("SLURM_JOB_ID", scratch);
    case 's':
        return variable_or("SLURM_STEP_ID", "0");
    case 'a':
        return variable_or("SLURM_JOB_ACCOUNT", "none");
    case 'u':
        return hr_user_name(scratch);
    case 'e':
        return program;
    case 'h':
        gethostname(scratch, HR_USER_BYTES);
        return scratch;
    case 'p':
        return scratch;
    case 't':
        return date(when, "%Y%m%d-%H%M%S", scratch);
    default:
        return date(when, (char[]){'%', letter, '\0'}, scratch);
    }
}

static size_t append_harmless(char name[PATH_MAX], size_t length, const char *text) {
    bool is_only_dots = !text[strspn(text, ".")];
    for (text = *text ? text : "."; *text && length < PATH_MAX; text++) {
        bool steers = is_only_dots || *text == '/' || (unsigned char)*text < ' ' || *text == 0x7f;
        name[length++] = (char)(steers ? '_' : *text);
    }
    return length;
}

bool hr_output_name_at(time_t when, const char *pattern, const char *program, pid_t pid,
                       char name[PATH_MAX]) {
    size_t length = 0;
    for (const char *at = pattern; *at && length < PATH_MAX; at++) {
        char scratch[HR_USER_BYTES];
        if (is_pattern(at)) {
            length = append_harmless(name, length, meaning(*++at, when, program, pid, scratch));
        } else {
            name[length++] = *at;
            at += strncmp(at, "%%", 2) == 0;
        }
    }
    name[length < PATH_MAX ? length : PATH_MAX - 1] = '\0';
    return length < PATH_MAX;
}

bool hr_output_name(const char *pattern, const char *program, pid_t pid, char name[PATH_MAX]) {
    return hr_output_name_at(time(NULL), pattern, program, pid, name);
}
