/* A loop that does nothing but poll spends about half of its time between two calls: in our
 * wrapper, in a language binding and in the loop itself. That is waiting too. So a poll that
 * follows a failed one begins earlier by as long as such a gap takes, and only the rest of a gap is
 * work. */
#ifndef HR_PMPI_POLLS_H
#define HR_PMPI_POLLS_H

#include "pmpi/calls/sites.h"

/* That of a loop in C. It goes by the cost of reading the clock, which is most of it. */
extern __attribute__((visibility("hidden"))) int64_t hr_poll_gap_ticks;
void hr_polls_start(void);

/* When a poll that the program makes `now`, from useful time, counts as having begun. */
HR_INLINE int64_t hr_start_of_poll(struct hr_record *self, const struct hr_site *site,
                                   int64_t now) {
    int64_t gap =
        hr_last_call_was_failed_poll(self) ? hr_poll_gap_ticks * (1 + site->binding_gaps) : 0;
    HR_STORE(self->polls.spins, now - gap <= self->since);
    return now - gap;
}

#endif
