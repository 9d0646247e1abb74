/* A loop that does nothing but poll spends about half of its time between two timed calls: in our
 * wrapper, in a language binding and in the loop itself. That is waiting too. So a poll that
 * follows a failed one begins earlier by as long as such a gap takes, and only the rest of a gap is
 * work. */
#ifndef HR_PMPI_POLLS_H
#define HR_PMPI_POLLS_H

#include "pmpi/calls/sites.h"

/* What a reading of the clock takes. It is the unit of these times, being most of them. */
extern __attribute__((visibility("hidden"))) int64_t hr_reading_ticks;
void hr_polls_start(void);

/* Before a poll: our own thread may want to know that the last was not the last. */
HR_INLINE void hr_note_next_poll(struct hr_record *self) {
    int64_t moment = self->ticks[HR_MPI];
    if (HR_UNLIKELY(HR_LOAD(self->polls.asked) == moment) && hr_last_call_was_failed_poll(self))
        HR_STORE(self->polls.answered, moment);
}

/* After a poll is booked. What that takes varies too much to be guessed where the gaps are short.
 */
HR_INLINE void hr_note_end_of_poll(struct hr_record *self) {
    struct hr_poll_loop *loop = &self->mpi->poll_loop;
    if (loop->is_tight && HR_LOAD(self->polls.untimed_left) <= 0 &&
        hr_last_call_was_failed_poll(self))
        loop->left_at = hr_now();
}

/* When a poll that the program makes `now`, from useful time, counts as having begun. A gap varies,
 * so it gets a margin. That shrinks to nothing as the gap shows that the loop works. It is wider
 * while nearly all gaps are within it: a longer one is then more likely a mispredicted branch, and
 * such a loop is also waiting while it has lost its core. */
HR_INLINE int64_t hr_start_of_poll(struct hr_record *self, const struct hr_site *site,
                                   int64_t now) {
    enum { WRAPPER_READINGS = 2, MARGIN_READINGS = 3, WIDE_READINGS = 12, TIGHT_READINGS = 128 };
    enum { SPINNING = 8, DELAY_TICKS = 1 << 16 };
    struct hr_poll_loop *loop = &self->mpi->poll_loop;
    if (!hr_last_call_was_failed_poll(self)) {
        HR_STORE(self->polls.spins, false);
        return now;
    }
    int64_t gap = hr_max(loop->left_at - self->since, 0) +
                  hr_reading_ticks * (WRAPPER_READINGS + site->binding_readings);
    int64_t rest = now - self->since - gap;
    if (loop->spin_score >= SPINNING) {
        if (HR_UNLIKELY(rest > DELAY_TICKS) && hr_only_lost_core(&loop->core, rest, now))
            return self->since;
        hr_keep_core_reading_fresh(&loop->core, now);
    }
    int64_t margin =
        hr_reading_ticks * (loop->spin_score >= SPINNING ? WIDE_READINGS : MARGIN_READINGS);
    loop->is_tight = rest < hr_reading_ticks * TIGHT_READINGS;
    loop->spin_score = (int)(rest <= hr_reading_ticks * MARGIN_READINGS
                                 ? hr_min(loop->spin_score + 1, 2 * (int64_t)SPINNING)
                                 : hr_max(loop->spin_score - SPINNING, 0));
    HR_STORE(self->polls.spins, rest <= margin);
    return now - gap - hr_clamp(2 * margin - rest, 0, margin);
}

#endif
