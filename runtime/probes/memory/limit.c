#include "runtime/probes/memory/limit.h"

#include "runtime/base/small_file.h"
#include "runtime/format/batch_job.h"
#include "runtime/format/profile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static char text[8192];

int64_t hr_bytes_after(const char *figures, const char *label) {
    int64_t kibibytes = hr_number_after(figures, label);
    return kibibytes < 0 ? -1 : 1024 * kibibytes;
}

/* Of equal limits the later one holds. */
static bool lower_to(struct hr_memory_limit *limit, enum hr_limit_kind kind, int64_t bytes) {
    if (bytes <= 0 || (limit->bytes >= 0 && bytes > limit->bytes))
        return false;
    limit->kind = kind;
    limit->bytes = bytes;
    return true;
}

/* 0 unless it is set to a number that can be multiplied with another. */
static int64_t variable(const char *name) {
    const char *value = getenv(name);
    int64_t number = value ? strtoll(value, NULL, 10) : 0;
    return number > 0 && number < INT32_MAX ? number : 0;
}

/* Slurm gives mebibytes, and 0 for all of the node's memory. In a heterogeneous job, every node is
 * told those of the first component. */
static int64_t slurm_limit_bytes(void) {
    if (hr_job_components() > 1)
        return 0;
    int64_t mebibytes = variable("SLURM_MEM_PER_NODE");
    if (mebibytes == 0)
        mebibytes = variable("SLURM_MEM_PER_CPU") * variable("SLURM_CPUS_ON_NODE");
    return mebibytes < INT32_MAX ? mebibytes << 20 : 0;
}

/* Version 2 writes "max" for no limit, which reads as 0, and version 1 a huge number. */
static int64_t group_limit_bytes(const struct hr_cgroup *group) {
    const char *name = group->is_version_2 ? "memory.max" : "memory.limit_in_bytes";
    return strtoll(hr_read_cgroup_file(group, name, text, sizeof text), NULL, 10);
}

/* A job and its step often have one limit. The outer group holds more, so it gets there first. */
static void lower_to_groups(struct hr_memory_limit *limit) {
    struct hr_cgroup group;
    if (!hr_find_cgroup("memory", &group))
        return;
    do {
        if (lower_to(limit, HR_LIMIT_CGROUP, group_limit_bytes(&group)))
            limit->group = group;
    } while (hr_cgroup_go_up(&group));
    if (group.is_version_2)
        return;
    /* Version 1 also tells the limit of groups above those that a container can see. */
    hr_read_cgroup_file(&group, "memory.stat", text, sizeof text);
    int64_t hidden_bytes = hr_number_after(text, "hierarchical_memory_limit");
    if (hidden_bytes < limit->bytes && lower_to(limit, HR_LIMIT_CGROUP, hidden_bytes))
        limit->group = group;
}

struct hr_memory_limit hr_find_memory_limit(void) {
    struct hr_memory_limit limit = {.kind = HR_LIMIT_NODE, .bytes = -1};
    hr_read_file("/proc/meminfo", text, sizeof text);
    lower_to(&limit, HR_LIMIT_NODE, hr_bytes_after(text, "MemTotal"));
    lower_to(&limit, HR_LIMIT_SLURM, slurm_limit_bytes());
    lower_to_groups(&limit);
    if (limit.kind == HR_LIMIT_CGROUP)
        limit.id = hr_hash(HR_HASH_START, limit.group.folder, strlen(limit.group.folder));
    return limit;
}

static struct hr_memory_use use_of_group(const struct hr_cgroup *group) {
    /* Each label is matched at the start of a line, as others end alike. */
    text[0] = '\n';
    hr_read_cgroup_file(group, "memory.stat", text + 1, sizeof text - 1);
    int64_t anonymous = hr_number_after(text, group->is_version_2 ? "\nanon " : "\ntotal_rss ");
    int64_t shared = hr_number_after(text, group->is_version_2 ? "\nshmem " : "\ntotal_shmem ");
    return (struct hr_memory_use){anonymous < 0 ? -1 : anonymous + hr_max(shared, 0), shared};
}

struct hr_memory_use hr_memory_use_under(const struct hr_memory_limit *limit) {
    if (limit->kind == HR_LIMIT_CGROUP)
        return use_of_group(&limit->group);
    hr_read_file("/proc/meminfo", text, sizeof text);
    int64_t available = hr_bytes_after(text, "MemAvailable");
    bool is_known = limit->kind == HR_LIMIT_NODE && available >= 0 && available <= limit->bytes;
    return (struct hr_memory_use){is_known ? limit->bytes - available : -1,
                                  hr_bytes_after(text, "\nShmem:")};
}

static void tighten(struct hr_ulimit *limit, int resource, int64_t used_bytes) {
    struct rlimit set;
    if (getrlimit(resource, &set) != 0 || set.rlim_cur == 0 || set.rlim_cur > INT64_MAX)
        return;
    if (limit->bytes < 0 || (int64_t)set.rlim_cur - used_bytes < limit->bytes - limit->used_bytes)
        *limit = (struct hr_ulimit){(int64_t)set.rlim_cur, used_bytes};
}

struct hr_ulimit hr_find_ulimit(int64_t mapped_bytes, int64_t data_bytes) {
    struct hr_ulimit limit = {.bytes = -1};
    tighten(&limit, RLIMIT_AS, mapped_bytes);
    tighten(&limit, RLIMIT_DATA, data_bytes);
    return limit;
}

int64_t hr_memory_kills(void) {
    hr_read_file("/proc/vmstat", text, sizeof text);
    return hr_number_after(text, "\noom_kill ");
}
