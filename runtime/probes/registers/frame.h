/* Reads what a sample keeps of the interrupted function. Safe in a signal handler. */
#ifndef HR_REGISTERS_FRAME_H
#define HR_REGISTERS_FRAME_H

#include "runtime/code/walk.h"
#include "runtime/format/register_words.h"
#include "runtime/threads/slots.h"

/* Fills in the value of each position, and returns a hash of the callers' frames. `walk` has been
 * up this stack, so it knows which pages can be read, and is used up. */
uint64_t hr_read_frame(const struct hr_slot *slot, struct hr_walk *walk, const ucontext_t *context,
                       uint64_t values[HR_POSITIONS]);

#endif
