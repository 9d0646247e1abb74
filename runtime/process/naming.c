#include "runtime/process/naming.h"

#include "runtime/base/options.h"
#include "runtime/format/output_name.h"
#include "runtime/process/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void expand(const char *pattern, time_t when, pid_t pid, const char *tag,
                   char output[PATH_MAX]) {
    char name[PATH_MAX];
    /* If it is too long, opening the spool says so. */
    if (!hr_output_name_at(when, pattern, program_invocation_short_name, pid, name))
        snprintf(name, sizeof name, "%s", pattern);
    const char *dot = strrchr(name, '.');
    int stem = (int)(dot && dot > strrchr(name, '/') ? (size_t)(dot - name) : strlen(name));
    if (snprintf(output, PATH_MAX, "%.*s%s%s", stem, name, tag, name + stem) < 0)
        *output = '\0';
}

/* What ranks need to arrive at one name. */
struct agreement {
    struct hr_launch_id launch;
    const char *run_id, *tag;
};

/* Puts "job" for the program and the run's id for the other `letters` in the file's own name. In
 * folders, the id stands only for what would part the ranks of one program on one host. */
static void expand_alike(const char *letters, time_t when, const struct agreement *all,
                         char output[PATH_MAX]) {
    char pattern[PATH_MAX];
    const char *given = hr_options()->output, *file = strrchr(given, '/');
    const char *in_folders = all->launch.by_srun ? "pt" : "pts";
    size_t length = 0;
    for (const char *at = given; *at && length + 16 < sizeof pattern; at++) {
        if (*at == '%' && at[1] && strchr(at > file ? letters : in_folders, at[1])) {
            length =
                (size_t)(stpcpy(pattern + length, *++at == 'e' ? "job" : all->run_id) - pattern);
            continue;
        }
        if (*at == '%' && at[1])
            pattern[length++] = *at++;
        pattern[length++] = *at;
    }
    pattern[length] = '\0';
    expand(pattern, when, (pid_t)(all->launch.hash % 1000000), all->tag, output);
}

/* Ranks differ in host, time and process id, and may differ in program, job and step. */
static void expand_for_spool(time_t when, const struct agreement *all, char output[PATH_MAX]) {
    expand_alike(all->launch.by_srun ? "ehptFYmd" : "ehptFYmdjs", when, all, output);
}

/* Ranks name their run within a second or so of each other. The minute allows for stragglers. */
static void note_midnight(struct hr_naming *naming, time_t now, const struct agreement *all) {
    static const int spans_s[] = {1, 2, 60};
    enum { SETTLING_S = 2 };
    for (size_t i = 0; i < HR_LENGTH(spans_s); i++) {
        expand_for_spool(now - spans_s[i], all, naming->eve);
        naming->eve_ends = now - spans_s[i] + 1 + SETTLING_S;
        if (strcmp(naming->eve, naming->shared_output) != 0)
            return;
    }
    *naming->eve = '\0';
}

static void name_job(struct hr_naming *naming, time_t now, const struct agreement *all) {
    expand_for_spool(now, all, naming->shared_output);
    note_midnight(naming, now, all);
    if (!hr_options()->collective)
        expand_alike("ehpt", now, all, naming->output);
    /* The profile lies beside the spool. */
    char beside[PATH_MAX];
    if (snprintf(beside, sizeof beside, "%.*s%s",
                 (int)(basename(naming->shared_output) - naming->shared_output),
                 naming->shared_output, basename(naming->output)) < PATH_MAX)
        memcpy(naming->output, beside, sizeof beside);
}

static void describe_folders(struct hr_naming *naming) {
    char text[PATH_MAX], expanded[PATH_MAX];
    const char *pattern = hr_options()->output;
    snprintf(text, sizeof text, "%.*s", (int)hr_fixed_length(pattern), pattern);
    hr_output_name(text, "", 0, expanded);
    naming->fixed_bytes = (size_t)(basename(expanded) - expanded);
    hr_output_name("%u", "", 0, expanded);
    memcpy(naming->user, expanded, sizeof naming->user);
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
    time_t now = time(NULL);
    *naming = (struct hr_naming){0};
    snprintf(naming->run_id, sizeof naming->run_id, "%08" PRIx32, (uint32_t)launch.hash);
    expand(hr_options()->output, now, getpid(), tag, naming->output);
    memcpy(naming->shared_output, naming->output, PATH_MAX);
    if (ranks > 1)
        name_job(naming, now, &(struct agreement){launch, naming->run_id, tag});
    describe_folders(naming);
    shorten(naming->shared_output);
    naming->was_too_long = strlen(basename(naming->output)) > NAME_MAX;
    if (naming->was_too_long) {
        shorten(naming->output);
        memcpy(naming->output + strlen(naming->output), ".h5", sizeof ".h5");
    }
}
