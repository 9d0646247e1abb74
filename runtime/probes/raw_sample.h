/* A sample as the signal handler takes it. */
#ifndef HR_RAW_SAMPLE_H
#define HR_RAW_SAMPLE_H

#include "runtime/base/base.h"
#include "runtime/format/states.h"

struct hr_raw_sample {
    uintptr_t pc, caller;
    int64_t cpu_ns;
    int pu;
    enum hr_state state;
    enum hr_activity activity;
    float counts[HR_MAX_COUNTERS];
};

#endif
