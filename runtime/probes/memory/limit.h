/* The lowest limit on this process's memory, and what the kernel counts against it. None of this is
 * safe in two threads at once. */
#ifndef HR_PROBES_MEMORY_LIMIT_H
#define HR_PROBES_MEMORY_LIMIT_H

#include "runtime/base/cgroup.h"
#include "runtime/format/states.h"

struct hr_memory_limit {
    enum hr_limit_kind kind;
    int64_t bytes;          /* -1 if there is none to be found. */
    uint64_t id;            /* The same for the processes of a node that share it. */
    struct hr_cgroup group; /* With HR_LIMIT_CGROUP, the one that sets it. */
};

struct hr_memory_limit hr_find_memory_limit(void);

/* Of all processes under a limit. Unknown is -1. */
struct hr_memory_use {
    int64_t used_bytes; /* Without the pages of files, which the kernel can drop. */
    /* The part in shared memory and tmpfs; under Slurm's limit, the node's. */
    int64_t shared_bytes;
};

struct hr_memory_use hr_memory_use_under(const struct hr_memory_limit *limit);

/* Processes that the kernel has killed for lack of memory since the node started, or -1. */
int64_t hr_memory_kills(void);

/* A figure that /proc gives in kibibytes after `label`, or -1. */
int64_t hr_bytes_after(const char *text, const char *label);

struct hr_ulimit {
    int64_t bytes, used_bytes; /* The first is -1 without a limit. */
};

/* Whichever of `ulimit -v` and `ulimit -d` leaves less room, given VmSize and VmData. */
struct hr_ulimit hr_find_ulimit(int64_t mapped_bytes, int64_t data_bytes);

#endif
