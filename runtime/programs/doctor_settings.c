#include "runtime/programs/doctor_settings.h"

#include "runtime/base/option_values.h"
#include "runtime/base/options.h"
#include "runtime/format/output_name.h"
#include "runtime/programs/private_program.h"

#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void show_source(const struct hr_option_source *source) {
    char topic[64], value[PATH_MAX];
    hr_parse_plain(source->value, value);
    snprintf(topic, sizeof topic, "HEADROOM_%s", source->name);
    if (source->from == HR_BY_SITE)
        hr_print_check(topic, "ok", "%s (line %d of the site's file)", value, source->line);
    else if (source->from == HR_BY_VARIABLE && source->line)
        hr_print_check(topic, "ok", "%s (the variable, in place of line %d)", value, source->line);
    else if (source->from == HR_BY_VARIABLE)
        hr_print_check(topic, "ok", "%s (the variable)", value);
}

static void check_tree(const char *pattern) {
    static const char topic[] = "Site's tree";
    char fixed[PATH_MAX], top[PATH_MAX];
    snprintf(fixed, sizeof fixed, "%.*s", (int)hr_fixed_length(pattern), pattern);
    hr_output_name(fixed, "", 0, top);
    *(char *)basename(top) = '\0';
    struct stat folder;
    if (stat(top, &folder) != 0) {
        hr_print_check(topic, "missing", "%s: %s. Make it with mode 3773 and the staff's group",
                       top, strerror(errno));
        return;
    }
    /* As on a node that mounts it read-only. */
    if (folder.st_mode & S_IWOTH && access(top, W_OK | X_OK) != 0) {
        hr_print_check(topic, "missing", "%s: this user cannot write there: %s", top,
                       strerror(errno));
        return;
    }
    const struct group *staff = folder.st_mode & S_ISGID ? getgrgid(folder.st_gid) : NULL;
    char readers[320] = "only root can read them all";
    if (staff)
        snprintf(readers, sizeof readers, "the group %s can read them all", staff->gr_name);
    else if (folder.st_mode & S_ISGID)
        snprintf(readers, sizeof readers, "the group %u can read them all", folder.st_gid);
    if (folder.st_mode & S_IWOTH && !(folder.st_mode & S_ISVTX))
        hr_print_check(topic, "limited",
                       "%s lets users rename each other's folders; run chmod +t on it", top);
    else if (folder.st_mode & S_IWOTH)
        hr_print_check(topic, "ok", "%s: users see only their own profiles, and %s", top, readers);
    else
        hr_print_check(
            topic, "limited",
            "%s: not every user can make a folder there, so make theirs, or give it mode 3773",
            top);
}

void hr_check_settings(void) {
    const struct hr_options *options = hr_options();
    if (*options->site.path && !options->site.failure)
        hr_print_check("Site's file", "ok", "%s", options->site.path);
    for (int i = 0; i < options->complaint_count; i++)
        hr_print_check("Settings", "limited", "%s", options->complaints[i]);
    for (enum hr_option option = 0; option < HR_OPTION_COUNT; option++)
        show_source(&options->sources[option]);
    if (options->skips_user)
        hr_print_check("Settings", "limited",
                       "this user is in HEADROOM_SKIP_USERS, and is not profiled");
    if (options->is_sites_tree)
        check_tree(options->output);
}
