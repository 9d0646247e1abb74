/* Tells whether a loop's sweep may have started again between two samples. Without that, a sweep
 * that takes about one period of the sampler would seem slow, as a wheel does in a film. */
#ifndef HR_POSTPROC_REGISTERS_REPEATS_H
#define HR_POSTPROC_REGISTERS_REPEATS_H

#include "postproc/registers/formulas.h"
#include "postproc/registers/sample.h"

/* For one thread's samples in a loop, in order of time. A word that never turns back, while the
 * sweeps do, counts their repetitions. This sets `moved_on` in the rows at which one changed. */
void hr_mark_repeats(const struct hr_formulas *formulas,
                     const struct hr_whole_sample *const *samples, struct hr_loop_sample *rows,
                     size_t count);

#endif
