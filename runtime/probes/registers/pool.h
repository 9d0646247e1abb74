/* A rank's rows of /registers: an even choice from the whole run, in bounded memory. Each burst of
 * samples has a fixed lot, and is kept while that is under a limit, which falls as the pool fills.
 * Guarded by hr_modules_lock. */
#ifndef HR_REGISTERS_POOL_H
#define HR_REGISTERS_POOL_H

#include "runtime/base/base.h"
#include "runtime/format/profile.h"

/* `lane` tells the threads apart. Needs no lock, and is safe in a signal handler. */
bool hr_pool_wants(int lane, int64_t sequence);
/* Likewise. Thinning would leave out `most` samples from `sequence` on. Returns how many it may,
 * and moves `sequence` to the next one's. */
int hr_pool_skip(int lane, int64_t *sequence, int most);

/* Takes one row of a sample, whose `thread` is its lane. */
void hr_pool_add(const struct hr_register_sample *sample);

void hr_pool_clear(void);

/* Copies one lane's samples into /registers, as those of `thread`. */
void hr_pool_collect(int lane, const struct hr_thread *thread, struct hr_profile *profile);

#endif
