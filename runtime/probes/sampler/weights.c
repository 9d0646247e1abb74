#include "runtime/probes/sampler/weights.h"

/* The time since the last sample would give the end of a short thread more weight than its start,
 * or with the last thread's remainder, less. So a thread's first sample weighs about a period, and
 * pays off what is left over a little at a time. */
static int64_t weigh_first(struct hr_sample_weights *weights, int64_t own_ns, int64_t period_ns) {
    int64_t owed_ns = HR_LOAD(weights->inherited_ns) + own_ns;
    int64_t weight = hr_max(hr_min(owed_ns, period_ns * 3 / 4 + (owed_ns - own_ns) / 16),
                            own_ns - period_ns / 4);
    HR_STORE(weights->inherited_ns, owed_ns - weight);
    return weight;
}

/* The kernel fires at its own tick whatever we ask, so a sample weighs the CPU time it covers. */
int64_t hr_weigh_tick(struct hr_sample_weights *weights, int64_t cpu_ns, int64_t period_ns) {
    int64_t since_ns = hr_max(0, cpu_ns - HR_LOAD(weights->booked_ns));
    HR_BUMP(weights->booked_ns, since_ns);
    bool is_first = weights->awaits_first;
    weights->awaits_first = false;
    return is_first ? weigh_first(weights, since_ns, period_ns) : since_ns;
}

/* This clock is silent in the kernel, so it leaves the time beyond its period to the tick's samples
 * there. If those do not come, it takes that time too, a little with each sample. It also runs
 * while a hypervisor steals the core, but never gets more than a period ahead. */
int64_t hr_weigh_free_sample(struct hr_sample_weights *weights, int64_t cpu_ns, int64_t period_ns) {
    enum { MOST_PERIODS_LEFT = 8 };
    int64_t since_ns = cpu_ns - HR_LOAD(weights->booked_ns);
    int64_t overdue_ns = hr_max(0, since_ns - MOST_PERIODS_LEFT * period_ns);
    int64_t weight = hr_max(0, hr_min(period_ns + overdue_ns / 16, since_ns + period_ns));
    HR_BUMP(weights->booked_ns, weight);
    weights->awaits_first = false;
    return weight;
}

void hr_pass_weight_on(struct hr_sample_weights *weights, int64_t cpu_ns) {
    HR_BUMP(weights->inherited_ns, hr_max(0, cpu_ns - HR_LOAD(weights->booked_ns)));
    HR_STORE(weights->booked_ns, 0);
    weights->awaits_first = true;
}
