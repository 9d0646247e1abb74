/* Keeps the registers and the frame of some samples, from which the resolver computes
 * the addresses of loops. A few threads of a few ranks stand for all. */
#ifndef HR_REGISTERS_H
#define HR_REGISTERS_H

#include "runtime/code/walk.h"
#include "runtime/probes/raw_sample.h"
#include "runtime/threads/probe.h"

#include <ucontext.h>

extern struct hr_probe hr_registers_probe;

/* For the thread itself, with each of its samples. It uses up the walk that took the
 * sample's path. Safe in a signal handler. */
void hr_registers_sample(const struct hr_slot *slot, const ucontext_t *context,
                         struct hr_walk *walk, const struct hr_raw_sample *sample);

/* Thinning would leave out the next `samples`. Returns how many it may, as a burst needs all of its
 * own. Safe in a signal handler. */
int hr_registers_skip(const struct hr_slot *slot, int samples);

#endif
