#include "postproc/store/failure.h"

#include "runtime/format/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <jansson.h>
#include <unistd.h>

static json_t *text_or_null(const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static char *record_name(const char *output, unsigned number) {
    char name[PATH_MAX];
    hr_numbered_name(output, number, name);
    return g_strconcat(name, HR_FAILURE_SUFFIX, NULL);
}

bool hr_failure_write(const char *output, const struct hr_failure *failure,
                      struct hr_error *error) {
    int descriptor = -1;
    for (unsigned number = 0; descriptor < 0; number++) {
        g_autofree char *path = record_name(output, number);
        descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno != EEXIST)
            return hr_fail(error, "cannot write %s: %m", path);
    }
    json_auto_t *record =
        json_pack("{so si so so so so}", "status", text_or_null(failure->status), "exit_status",
                  failure->exit_status, "command", text_or_null(failure->command), "program",
                  text_or_null(failure->program), "reason", text_or_null(failure->reason),
                  "profile", text_or_null(failure->profile));
    g_autofree char *text = json_dumps(record, JSON_INDENT(2));
    g_autofree char *lines = g_strconcat(text, "\n", NULL);
    bool written = hr_write_at(descriptor, lines, strlen(lines), 0) ||
                   hr_fail(error, "cannot write %s" HR_FAILURE_SUFFIX ": %m", output);
    close(descriptor);
    return written;
}

static char *text_of(const json_t *record, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(record, key));
    return g_strdup(text ? text : otherwise);
}

bool hr_failure_read(const char *path, struct hr_failure *failure, struct hr_error *error) {
    json_error_t fault;
    json_auto_t *record = json_load_file(path, 0, &fault);
    *failure = (struct hr_failure){
        .status = text_of(record, "status", ""),
        .exit_status = (int)json_integer_value(json_object_get(record, "exit_status")),
        .command = text_of(record, "command", ""),
        .program = text_of(record, "program", ""),
        .reason = text_of(record, "reason", ""),
        .profile = text_of(record, "profile", NULL)};
    if (strcmp(failure->status, HR_FAILED_TO_BUILD) == 0 ||
        strcmp(failure->status, HR_FAILED_TO_RUN) == 0)
        return true;
    return hr_fail(error, "%s is not the record of a failed run: %s", path,
                   record ? "its status is unknown" : fault.text);
}

void hr_failure_clear(struct hr_failure *failure) {
    g_free(failure->status);
    g_free(failure->command);
    g_free(failure->program);
    g_free(failure->reason);
    g_free(failure->profile);
    *failure = (struct hr_failure){0};
}

static bool marks_another_profile(const char *path, const char *profile, const char *written) {
    if (!profile)
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *marked = g_build_filename(folder, profile, NULL);
    return g_strcmp0(marked, written) != 0 && g_file_test(marked, G_FILE_TEST_EXISTS);
}

void hr_failure_remove_stale(const char *output, const char *written) {
    for (unsigned number = 0;; number++) {
        g_autofree char *path = record_name(output, number);
        char name[PATH_MAX];
        if (!hr_numbered_name(output, number, name) ||
            (access(path, F_OK) != 0 && access(name, F_OK) != 0))
            return;
        struct hr_failure failure;
        struct hr_error ignored;
        if (hr_failure_read(path, &failure, &ignored) &&
            !marks_another_profile(path, failure.profile, written))
            unlink(path);
        hr_failure_clear(&failure);
    }
}
