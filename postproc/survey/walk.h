/* Finds the profiles and spools in a tree that other people can write to. It follows no links. */
#ifndef HR_POSTPROC_SURVEY_WALK_H
#define HR_POSTPROC_SURVEY_WALK_H

#include "postproc/analysis/jobs/job_set.h"

#include <limits.h>
#include <sys/types.h>

struct hr_found {
    char name[PATH_MAX]; /* From what the user typed. */
    char path[PATH_MAX]; /* Absolute, without links. */
    dev_t device;
    ino_t inode;
    uid_t owner;
    bool is_spool;
    off_t bytes;
    uint64_t stamp; /* Changes with its content and its permissions. */
};

struct hr_visitor {
    void (*take)(void *context, const struct hr_found *found);
    void (*omit)(void *context, const struct hr_found *found, enum hr_omission kind,
                 const char *reason); /* Only `name` and `path` are set. */
    void *context;
};

/* `root` is a folder, a profile or a spool. It may be a link that the caller or root made. */
void hr_walk(const char *root, const struct hr_visitor *visitor);

#endif
