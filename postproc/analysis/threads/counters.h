/* Hardware and software counters by thread, and the rates that follow. Unknown is NaN. */
#ifndef HR_POSTPROC_ANALYSIS_THREADS_COUNTERS_H
#define HR_POSTPROC_ANALYSIS_THREADS_COUNTERS_H

#include "postproc/analysis/run/flops.h"
#include "postproc/analysis/run/run.h"

struct hr_counter_sum {
    const char *name;            /* NULL if no counter has this id. */
    const char *missing_because; /* Why some rank did not count it, or NULL. */
    enum hr_counter_scope scope;
    size_t threads;       /* Counted threads that have it. */
    double total, useful; /* Over those, with each node once if it is a node's. */
};

struct hr_rates {
    double ipc, frequency_ghz; /* In useful time. */
    double gflops;             /* Over the elapsed time. */
};

/* The run owns it. */
struct hr_counters {
    struct hr_counter_sum sums[HR_MAX_COUNTERS]; /* By id. */
    int cycles, instructions;                    /* Ids of counters that have counts, or -1. */
    struct hr_flop_presets flop_presets;
    unsigned flop_counters; /* A bit for each id that enters some thread's GFLOP/s. */
    struct hr_rates rates;  /* Of all counted threads. */
    hr_packed *by_thread;   /* NULL without any count. */
};

const struct hr_counters *hr_counters_of(const struct hr_run_model *run);

/* The row for one of the run's threads and a counter's id, or NULL. It lasts until the next
 * call for another thread. */
const struct hr_thread_counter *hr_thread_count(const struct hr_counters *counters, size_t thread,
                                                int id);

/* Over the counted ones among `count` of the run's threads from `first` on. */
struct hr_rates hr_rates_of(const struct hr_run_model *run, const struct hr_counters *counters,
                            size_t first, size_t count);

#endif
