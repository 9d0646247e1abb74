/* The control groups that hold this process, in either version of the kernel's interface. A limit
 * may be set on the process's own group or on any above it. */
#ifndef HR_CGROUP_H
#define HR_CGROUP_H

#include "runtime/base/base.h"

struct hr_cgroup {
    char folder[512];
    size_t root_length; /* Of the part that names the mount point. */
    bool is_version_2;
};

/* The process's own group for a controller such as "cpu". In a container its folder may not exist,
 * and the mount point is then that group. */
bool hr_find_cgroup(const char *controller, struct hr_cgroup *group);

/* Moves to the parent. False at the root. */
bool hr_cgroup_go_up(struct hr_cgroup *group);

/* As hr_read_file, for one of the group's files. Returns `text`. */
const char *hr_read_cgroup_file(const struct hr_cgroup *group, const char *name, char *text,
                                size_t size);

#endif
