#include "runtime/base/cgroup.h"

#include "runtime/base/small_file.h"

#include <stdio.h>
#include <string.h>

static bool set_folder(struct hr_cgroup *group, const char *controller, const char *path) {
    group->is_version_2 = !*controller;
    int root_length = snprintf(group->folder, sizeof group->folder, "/sys/fs/cgroup%s%s",
                               *controller ? "/" : "", controller);
    group->root_length = (size_t)root_length;
    size_t length = strcspn(path, "\n");
    if (group->root_length + length >= sizeof group->folder)
        return false;
    length = length == 1 ? 0 : length; /* The root is "/". */
    memcpy(group->folder + group->root_length, path, length);
    group->folder[group->root_length + length] = '\0';
    return true;
}

static bool lists(const char *list, const char *controller) {
    for (size_t length; *list != ':'; list += length + (list[length] == ',')) {
        length = strcspn(list, ",:");
        if (length == strlen(controller) && strncmp(list, controller, length) == 0)
            return true;
    }
    return false;
}

/* Lines are "3:cpu,cpuacct:/path" in version 1. The line "0::/path" has all other controllers. */
bool hr_find_cgroup(const char *controller, struct hr_cgroup *group) {
    char text[4096], *rest;
    const char *unified = NULL;
    hr_read_file("/proc/self/cgroup", text, sizeof text);
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *list = strchr(line, ':'), *path = list ? strchr(list + 1, ':') : NULL;
        if (path && lists(list + 1, controller))
            return set_folder(group, controller, path + 1);
        if (path && path == list + 1)
            unified = path + 1;
    }
    return unified && set_folder(group, "", unified);
}

bool hr_cgroup_go_up(struct hr_cgroup *group) {
    char *slash = strrchr(group->folder + group->root_length, '/');
    if (slash)
        *slash = '\0';
    return slash != NULL;
}

const char *hr_read_cgroup_file(const struct hr_cgroup *group, const char *name, char *text,
                                size_t size) {
    char path[sizeof group->folder + 64];
    snprintf(path, sizeof path, "%s/%s", group->folder, name);
    hr_read_file(path, text, size);
    return text;
}
