/* Tells a sample in the kernel from one in the program. Safe in a signal handler. */
#ifndef HR_ACTIVITY_H
#define HR_ACTIVITY_H

#include "runtime/base/arch/kernel_entries.h"
#include "runtime/format/states.h"

/* One thread's. It starts as zeros. */
struct hr_activity_history {
    int64_t user_ns, system_ns; /* As the kernel had booked them at the last sample. */
    uint16_t faults;            /* A bit for each of the last samples that it booked as a fault. */
};

/* For the calling thread's signal. Sets `call` only with HR_CALLS_SYSTEM. */
enum hr_activity hr_activity_of(const ucontext_t *context, struct hr_activity_history *history,
                                struct hr_kernel_call *call);

#endif
