#include "runtime/probes/counters/translation.h"

#include "runtime/base/helper.h"
#include "runtime/base/small_file.h"
#include "runtime/format/states.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool receive(int input, void *answer, size_t size, struct hr_error *error) {
    ssize_t got = read(input, answer, size);
    __atomic_add_fetch(&hr_own_bytes_read, hr_max(0, got), __ATOMIC_RELAXED);
    return got == (ssize_t)size || hr_fail(error, "headroom-translate gave no answer");
}

/* The answer fits in a pipe, so it can be read when the translator has ended. */
static bool ask(const char *const *arguments, void *answer, size_t size, struct hr_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return hr_fail(error, "%s", strerror(errno));
    bool answered =
        hr_helper_run(arguments, -1, ends[1], error) && receive(ends[0], answer, size, error);
    close(ends[0]);
    close(ends[1]);
    return answered;
}

void hr_translate(const char *const *names, int count, struct hr_translation *translations) {
    const char *arguments[HR_MAX_COUNTERS + 2] = {"headroom/headroom-translate"};
    memcpy(arguments + 1, names, (size_t)count * sizeof *names);
    struct hr_error error;
    if (ask(arguments, translations, (size_t)count * sizeof *translations, &error))
        return;
    for (int i = 0; i < count; i++) {
        translations[i].outcome = HR_PAPI_FAILED;
        snprintf(translations[i].reason, sizeof translations[i].reason,
                 "PAPI did not start (%.170s)", error.message);
    }
}
