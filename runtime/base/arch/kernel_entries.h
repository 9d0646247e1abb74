/* What a signal's registers say about the thread's last visit to the kernel. A signal that falls
 * due there is delivered on the way out. Safe in a signal handler. */
#ifndef HR_ARCH_KERNEL_ENTRIES_H
#define HR_ARCH_KERNEL_ENTRIES_H

#include "runtime/base/arch/calls.h"

#include <ucontext.h>

enum { HR_KEPT_ARGUMENTS = 4 };

struct hr_kernel_call {
    int number; /* -1 if it is unknown. */
    uintptr_t arguments[HR_KEPT_ARGUMENTS];
};

/* False unless the thread has just come back from a system call. */
bool hr_returns_from_call(const ucontext_t *context, hr_code_reader read,
                          struct hr_kernel_call *call);

enum hr_retry {
    HR_FIRST_TRY,
    HR_RETRIES,     /* The instruction was begun before, as after a page fault. */
    HR_RESUMES_COPY /* So was this string instruction, but those also stop for any interrupt. */
};

enum hr_retry hr_retry_of(const ucontext_t *context, hr_code_reader read);

#endif
