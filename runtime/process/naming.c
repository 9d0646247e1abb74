#include "runtime/process/naming.h"

#include "runtime/base/options.h"
#include "runtime/format/output_name.h"
#include "runtime/process/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void expand(const char *pattern, pid_t pid, const char *tag, char output[PATH_MAX]) {
    char name[PATH_MAX];
    /* If it is too long, opening the spool says so. */
    if (!hr_output_name(pattern, program_invocation_short_name, pid, name))
        snprintf(name, sizeof name, "%s", pattern);
    const char *dot = strrchr(name, '.');
    int stem = (int)(dot && dot > strrchr(name, '/') ? (size_t)(dot - name) : strlen(name));
    if (snprintf(output, PATH_MAX, "%.*s%s%s", stem, name, tag, name + stem) < 0)
        *output = '\0';
}

/* Puts "job" for the program and the run's id for the other `letters` in the file's own name. */
static void expand_alike(const char *letters, uint64_t hash, const char *run_id, const char *tag,
                         char output[PATH_MAX]) {
    char pattern[PATH_MAX];
    const char *given = hr_options()->output, *file = strrchr(given, '/');
    size_t length = 0;
    for (const char *at = given; *at && length + 16 < sizeof pattern; at++) {
        if (*at == '%' && at[1] && at > file && strchr(letters, at[1])) {
            length = (size_t)(stpcpy(pattern + length, *++at == 'e' ? "job" : run_id) - pattern);
            continue;
        }
        if (*at == '%' && at[1])
            pattern[length++] = *at++;
        pattern[length++] = *at;
    }
    pattern[length] = '\0';
    expand(pattern, (pid_t)(hash % 1000000), tag, output);
}

/* Leaves room in a file's name for what makes it a spool's. */
static void shorten(char *path) {
    enum { LONGEST = NAME_MAX - 40 };
    char *name = strrchr(path, '/');
    size_t length = name ? strnlen(name, LONGEST) : 0;
    while (length > 1 && (name[length] & 0xc0) == 0x80)
        length--;
    if (name)
        name[length] = '\0';
}

void hr_name_run(struct hr_naming *naming, int rank, int ranks, const char *tag) {
    struct hr_launch_id launch =
        ranks > 1 ? hr_identify_launch(rank) : (struct hr_launch_id){hr_identify_process(), false};
    snprintf(naming->run_id, sizeof naming->run_id, "%08" PRIx32, (uint32_t)launch.hash);
    expand(hr_options()->output, getpid(), tag, naming->output);
    memcpy(naming->shared_output, naming->output, PATH_MAX);
    /* Ranks differ in host, time and process id, and may differ in program, job and step. */
    if (ranks > 1)
        expand_alike(launch.by_srun ? "ehpt" : "ehptjs", launch.hash, naming->run_id, tag,
                     naming->shared_output);
    if (ranks > 1 && !hr_options()->collective)
        expand_alike("ehpt", launch.hash, naming->run_id, tag, naming->output);
    shorten(naming->shared_output);
    naming->was_too_long = strlen(basename(naming->output)) > NAME_MAX;
    if (naming->was_too_long) {
        shorten(naming->output);
        memcpy(naming->output + strlen(naming->output), ".h5", sizeof ".h5");
    }
}
