/* Runs our own programs. Work that is large, or that could crash on a bad file, is done there and
 * not in the user's process. */
#ifndef HR_HELPER_H
#define HR_HELPER_H

#include "runtime/core/base.h"
#include "runtime/profile/error.h"

#include <sys/types.h>

/* `arguments[0]` is relative to the folder of libheadroom.so. `input` and `output` become its
 * standard ones, unless they are negative. Returns its process id, or 0. */
HR_EXPORT pid_t hr_helper_start(const char *const *arguments, int input, int output,
                                struct hr_error *error);

HR_EXPORT void hr_helper_wait(pid_t helper);

#endif
