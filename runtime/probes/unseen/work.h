/* Finds threads that run the program's code while their state says that they wait: in a signal
 * handler, say, or in a region that passed our wrappers by. */
#ifndef HR_UNSEEN_WORK_H
#define HR_UNSEEN_WORK_H

#include "runtime/code/modules.h"
#include "runtime/threads/probe.h"

extern struct hr_probe hr_unseen_work_probe;

/* For a sample whose instruction is in `module`, which may be NULL. Safe in a signal handler. */
void hr_look_for_unseen_work(const struct hr_slot *slot, const struct hr_loaded_module *module,
                             enum hr_state state, int64_t cpu_ns);

/* The module that holds this address does waiting of its own, though it may be user code. */
void hr_note_openmp_runtime(uintptr_t address);

#endif
