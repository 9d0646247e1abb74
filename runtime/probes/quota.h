/* A cgroup's CPU quota, and how long the kernel held the group back to keep to it. */
#ifndef HR_QUOTA_H
#define HR_QUOTA_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_quota_probe;

#endif
