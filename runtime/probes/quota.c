#include "runtime/probes/quota.h"

#include "runtime/base/cgroup.h"
#include "runtime/base/small_file.h"
#include "runtime/probes/process_count.h"

#include <stdlib.h>

/* The group with the tightest quota, in thousandths of a PU; 0 if none has one. An integer, as
 * arithmetic in the program's threads would set their floating-point flags. */
static struct hr_cgroup tightest;
static int64_t quota;
static struct hr_process_count throttled_ns;

/* "No quota" is written as "max" or -1. */
static int64_t quota_of(const struct hr_cgroup *group) {
    char text[64], *rest;
    hr_read_cgroup_file(group, group->is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", text,
                        sizeof text);
    int64_t runtime_us = strtoll(text, &rest, 10);
    if (runtime_us <= 0 || runtime_us > INT64_MAX / 1000)
        return 0;
    int64_t period_us = strtoll(
        group->is_version_2 ? rest
                            : hr_read_cgroup_file(group, "cpu.cfs_period_us", text, sizeof text),
        NULL, 10);
    return period_us > 0 ? 1000 * runtime_us / period_us : 0;
}

static int64_t read_throttled_ns(void) {
    char text[1024];
    if (!quota)
        return 0;
    hr_read_cgroup_file(&tightest, "cpu.stat", text, sizeof text);
    return tightest.is_version_2 ? 1000 * hr_number_after(text, "throttled_usec")
                                 : hr_number_after(text, "throttled_time");
}

static void start(void) {
    struct hr_cgroup group;
    for (bool found = hr_find_cgroup("cpu", &group); found; found = hr_cgroup_go_up(&group)) {
        int64_t its_quota = quota_of(&group);
        if (its_quota && (!quota || its_quota < quota)) {
            quota = its_quota;
            tightest = group;
        }
    }
    hr_update_process_count(&throttled_ns, read_throttled_ns(), false);
}

static void account_process(bool counts) {
    hr_update_process_count(&throttled_ns, read_throttled_ns(), counts);
}

static void reset(int64_t now) {
    (void)now;
    throttled_ns.total = 0;
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    snapshot->rank->cpu_quota = 1e-3 * (double)quota;
    snapshot->rank->throttled_s = 1e-9 * (double)throttled_ns.total;
}

struct hr_probe hr_quota_probe = {
    .start = start,
    .account_process = account_process,
    .reset = reset,
    .collect_rank = collect_rank,
};
