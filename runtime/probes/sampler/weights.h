/* How much CPU time each sample of a slot stands for. Safe in a signal handler. */
#ifndef HR_SAMPLE_WEIGHTS_H
#define HR_SAMPLE_WEIGHTS_H

#include "runtime/base/base.h"

struct hr_sample_weights {
    int64_t booked_ns;    /* The thread's CPU time up to which samples have accounted. */
    int64_t inherited_ns; /* What the slot's earlier threads used after their last samples. */
    bool awaits_first;    /* The thread has had no sample, and others had the slot before it. */
};

/* `cpu_ns` is the thread's CPU time, and `period_ns` the mean time between the clock's samples. */
int64_t hr_weigh_tick(struct hr_sample_weights *weights, int64_t cpu_ns, int64_t period_ns);
int64_t hr_weigh_free_sample(struct hr_sample_weights *weights, int64_t cpu_ns, int64_t period_ns);

/* Leaves what no sample has accounted for to the slot's next threads. */
void hr_pass_weight_on(struct hr_sample_weights *weights, int64_t cpu_ns);

#endif
