/* Finds MPI calls that pass our wrappers by, whose waits would count as useful time. */
#ifndef HR_UNSEEN_CALLS_H
#define HR_UNSEEN_CALLS_H

#include "runtime/code/modules.h"
#include "runtime/threads/path.h"
#include "runtime/threads/probe.h"

extern struct hr_probe hr_unseen_calls_probe;

/* For a sample of useful time whose instruction is in `module`, which may be NULL. Safe in a signal
 * handler. */
void hr_look_for_unseen_call(const struct hr_frames *frames, const struct hr_loaded_module *module,
                             int64_t cpu_ns);

#endif
