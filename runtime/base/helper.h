/* Runs our own programs. Work that is large, or that could crash on a bad file, is done there and
 * not in the user's process. The program gets no SIGCHLD, and its wait() sees no child. */
#ifndef HR_HELPER_H
#define HR_HELPER_H

#include "runtime/base/base.h"
#include "runtime/format/error.h"

#include <sys/resource.h>

/* Waits for it to end, and fails if it cannot start or is killed. `arguments[0]` is relative to the
 * folder of libheadroom.so. `input` and `output` become its standard ones, unless they are
 * negative. Uses no malloc. */
HR_EXPORT bool hr_helper_run(const char *const *arguments, int input, int output,
                             struct hr_error *error);

/* The same, but the helper is killed after `limit_s`, and is not waited for if it is stuck in the
 * kernel. The second is for work that the job can do without, and does not show its errors. */
bool hr_helper_run_for(double limit_s, const char *const *arguments, int output,
                       struct hr_error *error);
bool hr_helper_run_within(double limit_s, const char *const *arguments, int output,
                          struct hr_error *error);

/* What helpers have added to the CPU time of the process's children; -1 while one runs. */
int64_t hr_helpers_cpu_ns(void);

static inline int64_t hr_rusage_cpu_ns(const struct rusage *usage) {
    return INT64_C(1000000000) * (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           INT64_C(1000) * (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

#endif
