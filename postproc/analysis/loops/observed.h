/* What the registers in samples show of a loop's data: how much there is, how fast it comes in, and
 * how long the loop runs. docs/registers.md has the definitions. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_OBSERVED_H
#define HR_POSTPROC_ANALYSIS_LOOPS_OBSERVED_H

#include <math.h>
#include <stdbool.h>

/* Each figure is NaN if it is unknown, and then the reason of its group is a whole sentence in
 * static storage; otherwise that is NULL. A figure of one thread is the median over threads. An
 * iteration is one of the machine code, as in struct hr_loop_body, so it may do many elements. */
struct hr_loop_observed {
    /* Bytes in the cache lines that the loop touches over the whole run, in all its calls. */
    double thread_footprint_bytes;
    double rank_footprint_bytes; /* Of a rank's threads together, with shared data counted once. */
    /* The least that one thread is known to touch. It may be known where the footprint is not, as
     * when only some of the addresses can be followed. 0 if nothing is known. */
    double least_footprint_bytes;
    /* One thread's footprint together with those of the loops that come between most of its sweeps,
     * as far as they are known. */
    double interleaved_bytes;
    const char *no_footprint;

    /* Who else was in the loop, and so shares caches and memory. Both are at least 1. */
    int threads;    /* Of one rank. */
    int node_ranks; /* Of one node. */

    /* New data that one thread sweeps over in a second of its time in the loop. Data that is used
     * again at once, as in a blocked loop or a stencil, counts once. `read` is of streams that are
     * loaded and `written` of those that are stored, so one that is updated is in both. */
    double bytes_per_s, read_bytes_per_s, written_bytes_per_s;
    const char *no_rate;
    /* The rate is unknown, but not because it works through its data tile by tile: sweeps start
     * again within a period of the sampler, or one run of the loop goes over much of its data. */
    bool sweeps_are_short;
    /* Without a rate: a sweep over all its data takes no longer than this. NaN if unknown. */
    double longest_sweep_s;

    /* Arrays, or distant parts of one, that the loop moves through; 0 if unknown. */
    int streams, written_streams;
    double new_bytes_per_iteration; /* What those advance by together, in whole cache lines. */
    bool has_indirect;              /* Some addresses come from loaded data. */
    double scattered_bytes;         /* The range that those cover in one thread, or 0. */

    double iterations_per_s; /* Of one thread, for its time in the loop. */
    const char *no_iteration_rate;

    double trip_count; /* Iterations from entering the loop to leaving it, weighted by time. */
    const char *no_trip_count;
};

/* A loop of which nothing is known, for one reason. */
static inline struct hr_loop_observed hr_loop_unobserved(const char *reason) {
    return (struct hr_loop_observed){.thread_footprint_bytes = NAN,
                                     .rank_footprint_bytes = NAN,
                                     .interleaved_bytes = NAN,
                                     .no_footprint = reason,
                                     .threads = 1,
                                     .node_ranks = 1,
                                     .bytes_per_s = NAN,
                                     .read_bytes_per_s = NAN,
                                     .written_bytes_per_s = NAN,
                                     .no_rate = reason,
                                     .longest_sweep_s = NAN,
                                     .new_bytes_per_iteration = NAN,
                                     .iterations_per_s = NAN,
                                     .no_iteration_rate = reason,
                                     .trip_count = NAN,
                                     .no_trip_count = reason};
}

#endif
