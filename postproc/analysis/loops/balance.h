/* Divides a loop's time between the core and the transfer of its data, and so predicts what vectors
 * would gain. docs/loops.md explains the model.
 *
 * Neither time is known well beforehand: the core's is LLVM's estimate, and the data's rests on a
 * typical bandwidth. So every plausible pair is weighed by how likely it is and by whether it gives
 * the rate that was measured (Bayes' rule, on a grid). The prediction is the weighted median. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_BALANCE_H
#define HR_POSTPROC_ANALYSIS_LOOPS_BALANCE_H

#include <stdbool.h>

/* The likeliest value, and the standard deviations of its logarithm below and above that. */
struct hr_belief {
    double value, spread_down, spread_up;
};

/* Times are for one iteration. */
struct hr_balance_input {
    struct hr_belief core_s;     /* With all data in L1. */
    double core_gain;            /* What vectors gain then. */
    struct hr_belief new_data_s; /* To fetch the iteration's data from where new data lies. */
    double used_data_s;          /* From where data lies that was used a moment ago. */
    bool is_tiled;               /* The code goes over each part several times in a row. */

    /* Measured, or NaN. The second is the time in which the loop takes in as much new data as an
     * iteration touches. It is the first times the *reuse*: how often each new byte is used. */
    double iteration_s, new_iteration_s;
};

struct hr_balance {
    /* False if no plausible pair gives the measured rate. Then the rest is only the best try. */
    bool is_explained;
    double gain, gain_low, gain_high;
    double data_bound_chance; /* That the data takes longer than the core. */
    double reuse, iteration_s;
};

struct hr_balance hr_weigh_balance(const struct hr_balance_input *input);

#endif
