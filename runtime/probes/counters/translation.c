#include "runtime/probes/counters/translation.h"

#include "runtime/base/helper.h"
#include "runtime/base/small_file.h"
#include "runtime/format/states.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define TRANSLATOR "headroom/headroom-translate"

/* Returns the length of the answer, and says what went wrong if that is not `size`. The answer fits
 * in a pipe, so it can be read when the translator has ended. */
static size_t ask(const char *const *arguments, void *answer, size_t size, struct hr_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        hr_fail(error, "%s", strerror(errno));
        return 0;
    }
    bool has_run = hr_helper_run(arguments, -1, ends[1], error);
    int64_t got = hr_max(0, read(ends[0], answer, size));
    __atomic_add_fetch(&hr_own_bytes_read, got, __ATOMIC_RELAXED);
    if (has_run && (size_t)got != size)
        hr_fail(error, "headroom-translate gave no answer");
    close(ends[0]);
    close(ends[1]);
    return (size_t)got;
}

struct hr_trials hr_try_rare_calls(void) {
    struct hr_trials trials = {HR_TRIAL_NOT_MADE, HR_TRIAL_NOT_MADE};
    struct hr_error error;
    ask((const char *[]){TRANSLATOR, NULL}, &trials, sizeof trials, &error);
    return trials;
}

void hr_translate(const char *const *names, int count, struct hr_translation *translations) {
    const char *arguments[HR_MAX_COUNTERS + 2] = {TRANSLATOR};
    memcpy(arguments + 1, names, (size_t)count * sizeof *names);
    struct hr_error error;
    size_t size = (size_t)count * sizeof *translations;
    if (ask(arguments, translations, size, &error) == size)
        return;
    for (int i = 0; i < count; i++) {
        translations[i].outcome = HR_PAPI_FAILED;
        snprintf(translations[i].reason, sizeof translations[i].reason,
                 "PAPI did not start (%.170s)", error.message);
    }
}
