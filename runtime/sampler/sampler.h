/* Samples each thread by a timer on its own CPU time, so a sleeping thread is never interrupted.
 * The signal handler only fills a ring; our own thread empties the rings into tables. */
#ifndef HR_SAMPLER_H
#define HR_SAMPLER_H

#include "runtime/sampler/sample_table.h"

#include <signal.h>
#include <time.h>

/* Ignored by default and passed over by debuggers, so a stray one harms nothing, and SIGPROF stays
 * the program's. */
enum { HR_SAMPLE_SIGNAL = SIGURG };

/* The rings must be emptied this often to keep up with the highest rate. */
enum { HR_RING_SAMPLES = 256, HR_DRAIN_INTERVAL_NS = 200000000 };

struct hr_slot;

/* Where the kernel would put the frame of a sample. */
enum hr_sample_stack {
    HR_STACK_NONE,
    HR_STACK_CHANGING,
    HR_STACK_UNFIT,
    HR_STACK_OURS,
    HR_STACK_PROGRAMS
};

struct hr_thread_sampler {
    enum hr_sample_stack stack;
    timer_t timer;
    bool has_timer;
    int64_t sampled_cpu_ns; /* CPU time that samples have accounted for. */
    int64_t handler_ticks;  /* Spent taking them. */
    uint32_t taken, drained;
    struct hr_sample_table *table;
    struct hr_raw_sample ring[HR_RING_SAMPLES];
};

/* Does nothing if sampling is off or the program uses the signal. */
void hr_sampler_start(void);

/* Stops every timer for good. Safe in a signal handler. */
void hr_sampler_stop(void);

/* Safe in a signal handler. */
bool hr_sampler_runs(void);

/* For the calling thread: pools often start theirs with every signal blocked. */
void hr_sampler_unblock(void);

/* The handler, which life/signals.c installs while the sampler runs. */
void hr_sampler_on_timer(int number, siginfo_t *information, void *context);

/* The program is taking the signal over. Safe in a signal handler. */
void hr_sampler_yield(void);

/* Called by the thread itself, whose timer runs only while it has a stack that is fit for samples.
 * Safe in a signal handler. */
void hr_sampler_use_stack(struct hr_thread_sampler *sampler, enum hr_sample_stack stack);

/* The caller holds hr_slots_lock. */
void hr_sampler_begin_life(struct hr_slot *slot);
void hr_sampler_end_life(struct hr_slot *slot);

/* Empties the rings. Takes the loader's lock, so the caller holds none of ours. */
void hr_sampler_drain(void);

/* Forgets all samples. The caller holds hr_slots_lock. */
void hr_sampler_clear(void);

void hr_sampler_collect_thread(struct hr_slot *slot, struct hr_profile *profile,
                               const struct hr_thread *thread);

#endif
