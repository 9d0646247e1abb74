/* Groups the accesses of a loop whose addresses change into streams. */
#ifndef HR_POSTPROC_REGISTERS_STREAMS_H
#define HR_POSTPROC_REGISTERS_STREAMS_H

#include "postproc/registers/formulas.h"

/* With a fixed step, accesses that lie within a step or a cache line. Without one, all that have
 * the same invariant part. */
struct hr_stream {
    struct hr_loop_stream row; /* Without the loop's address. */
    struct hr_formula step;
    GArray *addresses; /* Of struct hr_formula. With a fixed step the first is the lowest. */
};

/* An array of them, which frees their own. `runs` says which blocks count. */
GArray *hr_find_streams(const struct hr_formulas *formulas, const bool *runs);

#endif
