/* The little analysis that the runtime shares with the `headroom` command. */
#ifndef HR_FORMAT_SUMMARY_H
#define HR_FORMAT_SUMMARY_H

#include "runtime/format/profile.h"

/* Sets `counted[i]` for each of one rank's threads that enters the efficiencies, and returns how
 * many do, which is at least one. */
size_t hr_counted_threads(const struct hr_thread *threads, size_t count, double window_s,
                          bool *counted);

/* Whether thread states miss waits: an OpenMP runtime that we could not see started threads, or a
 * note says so. Returns the reason, or NULL if they can be trusted. */
const char *hr_threads_unmeasured(const struct hr_profile *profile);

/* The useful share of the counted threads' time. NaN if they had none. */
double hr_parallel_efficiency(double useful_s, double threads, double elapsed_s);

/* What the closing lines need. Over ranks, the first two are maxima and the rest are sums. */
struct hr_summary {
    double elapsed_s, core_wait_s; /* The wait of the counted thread that lacked a core most. */
    double ranks, threads, useful_s, unmeasured;
    int missing_ranks;
    bool cut_short; /* Some rank did not reach its end. */
};

struct hr_summary hr_summarise(const struct hr_profile *profile);

/* `headroom --headline PROFILE` prints the possible speedup and the first finding, as one line. */
#define HR_HEADLINE_OPTION "--headline"
enum { HR_HEADLINE_BYTES = 1024 };

/* How long the end of this job may wait for that. 0 if it is not to be asked for. */
double hr_headline_budget_s(const struct hr_summary *summary);

/* The lines that end a job, on stderr, in one write and whatever the locale. They do without a
 * `headline` that is not a whole line. */
void hr_print_summary(const struct hr_summary *summary, const char *headline, const char *wanted,
                      const char *written);

#endif
