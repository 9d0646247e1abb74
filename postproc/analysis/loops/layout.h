/* How a loop's arrays lie in memory, from the addresses in its samples. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_LAYOUT_H
#define HR_POSTPROC_ANALYSIS_LOOPS_LAYOUT_H

#include "postproc/analysis/loops/loops.h"

/* A stream that is both loaded and stored makes two passes. All is 0 where nothing is known. */
struct hr_loop_layout {
    int passes;
    double unaligned_passes; /* Those that do not start at a multiple of a vector's size. */
    /* Streams that are far smaller than the footprint and stay in the core's own caches, such as
     * the vector in a product with a matrix; and what they advance by in an iteration. */
    int resident_streams, written_resident_streams;
    double resident_bytes;
    /* For an iteration to fetch again what another stream passed earlier, as a stencil's rows do.
     */
    double trailing_s;
    bool reads_own_stores; /* Within one vector, through pointers that the code shows as unrelated.
                            */
};

struct hr_loop_layout hr_loop_layout_of(const struct hr_profile *profile,
                                        const struct hr_loop *loop, int vector_bits,
                                        const struct hr_thread_share *share);

#endif
