/* What bounds a loop with its data where it really lies, and what vectors would then gain.
 * docs/loops.md has the definitions. Unknown is NaN, and a reason is static text. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_OUTLOOK_H
#define HR_POSTPROC_ANALYSIS_LOOPS_OUTLOOK_H

#include "postproc/analysis/machine/sharing.h"

enum hr_bound { HR_BOUND_UNKNOWN, HR_BOUND_BY_ARITHMETIC, HR_BOUND_BY_MEMORY, HR_BOUND_COUNT };
enum { HR_LEVEL_UNKNOWN = -1 };

/* Rates are those of one thread while it is in the loop. */
struct hr_loop_outlook {
    int data_in; /* An enum hr_data_level: where most of its accesses go. */
    const char *no_data_in;
    double bytes_per_s; /* Of new data. */
    double trip_count;
    enum hr_bound bound;
    bool saturates_node; /* Its threads and ranks together take the node's memory bandwidth. */

    double gain, gain_low, gain_high;
    const char *no_gain;

    /* Its place on a roofline. The bytes are those to and from `data_in`. */
    double flops_per_byte, flops_per_s;
    bool rate_is_measured;
};

/* What the outlooks of a run rest on. */
struct hr_roofs {
    struct hr_machine_rates rates;
    char *passed_over;       /* What was wrong with a file of rates, or NULL. */
    bool memory_is_from_run; /* The memory bandwidth is that of the run's own streaming loops. */
    struct hr_node_use use;
    struct hr_thread_share share;      /* Of a thread in the hottest loop. */
    double peak_flops_per_s;           /* Of one core, in double precision. */
    double bound_time[HR_BOUND_COUNT]; /* Shares of all sampled time. */
};

#endif
