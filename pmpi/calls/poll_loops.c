#include "pmpi/calls/poll_loops.h"

#include "pmpi/calls/polls.h"

/* In ticks, of which some 2,500 make a microsecond. */
enum {
    STRETCH_TICKS = 1 << 16,
    SURPRISE_TICKS = 1 << 15,
    SAMPLE_TICKS = 1 << 18, /* At most, with the kernel's part. */
    SLEEP_TICKS = 1 << 22,
    FORGIVEN_TICKS = 1 << 29 /* Calm time that may be set against later guesses. */
};

/* In polls. */
enum {
    SHORTEST_STRETCH = 16,
    LONGEST_STRETCH = 384,
    TIMED_FIRST = 4,
    TIMED_BETWEEN = 4,
    TIMED_TO_LEARN = 64,
    TIMED_REMEMBERED = 1024
};

enum { TIME_FOR_EACH_GUESSED = 64, PACE_UNIT = 256 };

#define EACH_SITE(site, loop)                                                                      \
    for (struct hr_site *site = (loop)->sites; site; site = site->polling.next)

/* What `polls` untimed ones at a site should take inside MPI. The timed ones include three readings
 * of the clock, and about as long as two more for booking. */
static int64_t expected_in_mpi(const struct hr_polling_site *site, int64_t polls) {
    int64_t ticks = site->mpi_ticks - site->timed * 5 * hr_reading_ticks;
    return polls * hr_max(ticks, site->mpi_ticks / 4) / site->timed;
}

static void remember(struct hr_polling_site *site, int64_t mpi_ticks, int64_t useful_ticks) {
    site->mpi_ticks += mpi_ticks;
    site->useful_ticks += useful_ticks;
    if (++site->timed < TIMED_REMEMBERED)
        return;
    site->timed /= 2;
    site->mpi_ticks /= 2;
    site->useful_ticks /= 2;
}

/* It is random, so that the timed polls do not fall in step with the program or with MPI. What is
 * left of one that was cut short carries over, or short loops would be timed only at their start.
 */
static int64_t length_of_stretch(const struct hr_poll_loop *loop, int64_t mean, int64_t now) {
    enum { RANDOM_BITS = 8 };
    int64_t random = (int64_t)hr_spread((uint64_t)now, RANDOM_BITS);
    return loop->left_over > 0 && loop->left_over < 2 * mean
               ? loop->left_over
               : mean / 2 + (mean * random >> RANDOM_BITS);
}

/* A site that has too few timed polls stays out, and ends the stretch when it is called. */
static void begin_stretch(struct hr_record *self, struct hr_poll_loop *loop,
                          const struct hr_site *last) {
    enum { PARTS_IF_SPINNING = 8 };
    int64_t timed = 0, ticks = 1, useful_ticks = 0;
    EACH_SITE(site, loop) {
        timed += site->polling.timed;
        ticks += site->polling.mpi_ticks + site->polling.useful_ticks;
        useful_ticks += site->polling.useful_ticks;
    }
    int64_t polls = hr_min(STRETCH_TICKS * timed / ticks, LONGEST_STRETCH);
    loop->timed_left = polls < SHORTEST_STRETCH ? TIMED_TO_LEARN : TIMED_BETWEEN;
    if (polls < SHORTEST_STRETCH || last->polling.timed < TIMED_TO_LEARN)
        return;
    EACH_SITE(site, loop) {
        if (site->polling.timed >= TIMED_TO_LEARN)
            site->polling.version = loop->version;
        site->polling.calls_before = site->calls + (site == last);
    }
    hr_keep_core_reading_fresh(&loop->core, self->since);
    loop->is_in_stretch = true;
    HR_STORE(self->polls.spins, useful_ticks < ticks / PARTS_IF_SPINNING);
    HR_STORE(self->polls.untimed_left, length_of_stretch(loop, polls, self->since));
}

void hr_learn_from_poll(struct hr_record *self, struct hr_site *site, bool follows, bool found,
                        int64_t duration) {
    struct hr_poll_loop *loop = &self->mpi->poll_loop;
    bool is_typical = follows && !hr_polls_were_interrupted(self);
    HR_STORE(self->polls.untimed_left, 0);
    if (found) {
        /* Open MPI receives the message in one poll, and tells of it in the next. */
        int64_t ticks = hr_min(loop->last_duration + duration, STRETCH_TICKS);
        if (follows)
            site->polling.success_ticks += (ticks - site->polling.success_ticks) / 8;
        return;
    }
    if (!follows) {
        loop->number++;
        loop->sites = NULL;
        loop->timed = 0;
    }
    if (site->polling.loop != loop->number) {
        site->polling.loop = loop->number;
        site->polling.next = loop->sites;
        loop->sites = site;
    }
    /* No stretch holds a loop's first polls, which may be unlike the rest. */
    bool is_past_start = ++loop->timed > TIMED_FIRST;
    if (is_past_start && is_typical)
        remember(&site->polling, duration, self->ticks[HR_USEFUL] - loop->useful_ticks);
    loop->last_duration = duration;
    loop->useful_ticks = self->ticks[HR_USEFUL];
    loop->version = self->version + 2; /* The poll has yet to end. */
    if (is_past_start && loop->timed_left > 0)
        loop->timed_left--;
    if (loop->timed >= TIMED_FIRST && loop->timed_left == 0 && self->since >= loop->timed_until &&
        self->since < HR_LOAD(self->polls.sampled_until))
        begin_stretch(self, loop, site);
}

/* What the timed polls say of a stretch, with the gap after its last poll. */
struct expectation {
    int64_t polls, mpi_ticks, all_ticks;
    int64_t at_present_pace;
};

static int64_t untimed_polls(const struct hr_site *site) {
    return site->calls - site->polling.calls_before;
}

static struct expectation expectation_of(const struct hr_poll_loop *loop) {
    struct expectation sum = {0};
    int64_t useful_ticks = 0;
    EACH_SITE(site, loop) {
        int64_t polls = untimed_polls(site);
        if (site->polling.version != loop->version || polls == 0)
            continue;
        sum.polls += polls;
        sum.mpi_ticks += expected_in_mpi(&site->polling, polls);
        useful_ticks += polls * site->polling.useful_ticks / site->polling.timed;
    }
    sum.all_ticks = sum.mpi_ticks + useful_ticks + useful_ticks / hr_max(sum.polls, 1);
    sum.at_present_pace = sum.all_ticks * (PACE_UNIT + loop->pace_error) / PACE_UNIT;
    return sum;
}

/* Divides `ticks` as expected, and returns the part in MPI. */
static int64_t book_to_sites(const struct hr_poll_loop *loop, struct expectation expected,
                             int64_t ticks) {
    int64_t sum = 0;
    EACH_SITE(site, loop) {
        int64_t polls = untimed_polls(site);
        if (site->polling.version != loop->version || polls == 0)
            continue;
        int64_t share =
            ticks * expected_in_mpi(&site->polling, polls) / hr_max(expected.all_ticks, 1);
        hr_add(&site->ticks, share);
        sum += share;
        /* Like the site's timed polls, if those are tests that wait for their batch. */
        if (site->deferred_calls) {
            site->deferred_calls += polls;
            site->deferred_ticks += share;
        }
    }
    return sum;
}

static void count_guess(struct hr_poll_loop *loop, int64_t ticks, int64_t now) {
    loop->timed_until =
        hr_max(loop->timed_until, now - FORGIVEN_TICKS) + TIME_FOR_EACH_GUESSED * hr_max(ticks, 0);
}

/* For a stretch that has run its full length. One surprise may be an interrupt, but after two the
 * loop has changed. */
static void check_pace(struct hr_poll_loop *loop, struct expectation expected, int64_t ticks,
                       int64_t now) {
    enum { QUICKEST = -PACE_UNIT * 3 / 4, SLOWEST = 3 * PACE_UNIT };
    int64_t usual = expected.at_present_pace;
    bool is_slow = ticks > usual + hr_min(usual, SURPRISE_TICKS), is_quick = ticks < usual / 2;
    int64_t all = hr_max(expected.all_ticks, 1);
    if (is_slow || is_quick) {
        /* Wherever that time belongs, the smaller of the two parts has gone to the right place. */
        int64_t larger = hr_max(expected.mpi_ticks, all - expected.mpi_ticks);
        int64_t doubtful = is_slow ? ticks - usual : ticks;
        count_guess(loop, ticks < SLEEP_TICKS ? doubtful * larger / all : doubtful, now);
    }
    int64_t error = PACE_UNIT * hr_min(ticks, 2 * usual) / all - PACE_UNIT;
    loop->pace_error += (hr_clamp(error, QUICKEST, SLOWEST) - loop->pace_error) / 8;
    loop->surprises = is_slow || is_quick ? loop->surprises + 1 : 0;
    if (loop->surprises < 2)
        return;
    EACH_SITE(site, loop)
        site->polling.timed = site->polling.mpi_ticks = site->polling.useful_ticks = 0;
    loop->surprises = 0;
}

enum ending { RAN_ITS_LENGTH, CUT_SHORT, INTERRUPTED, PREEMPTED };

static enum ending stop(struct hr_record *self, struct expectation expected, int64_t now) {
    struct hr_poll_loop *loop = &self->mpi->poll_loop;
    int64_t left = loop->left_over = HR_LOAD(self->polls.untimed_left);
    enum ending ending = left > 0 ? CUT_SHORT : left == 0 ? RAN_ITS_LENGTH : INTERRUPTED;
    int64_t delay = now - self->since - expected.at_present_pace;
    if (hr_is_asked_about_sleep(self))
        ending = INTERRUPTED;
    else if (expected.polls && delay > STRETCH_TICKS && hr_only_lost_core(&loop->core, delay, now))
        ending = PREEMPTED;
    loop->is_in_stretch = false;
    if (left > 0)
        loop->timed_left = 0;
    HR_STORE(self->polls.untimed_left, HR_INTERRUPTED);
    hr_add(&self->polls.untimed, expected.polls);
    return ending;
}

bool hr_end_stretch(struct hr_record *self, const struct hr_site *next, int64_t now) {
    struct hr_poll_loop *loop = &self->mpi->poll_loop;
    struct expectation expected = expectation_of(loop);
    enum ending ending = stop(self, expected, now);
    if (expected.polls == 0)
        return false;
    if (self->version != loop->version) {
        /* Another change of state, as at a lock, has booked it all as useful. */
        int64_t useful_ticks = self->ticks[HR_USEFUL] - loop->useful_ticks;
        count_guess(loop, ending == INTERRUPTED ? expected.mpi_ticks : useful_ticks, now);
        return true;
    }
    /* While the loop goes on, a surplus may have been anywhere in it. But one is after the last
     * poll if it is as long as a sleep, or if a sample came there and cannot account for it. */
    int64_t ticks = hr_max(now - self->since, 0);
    bool goes_on = next && next->polling.version == loop->version;
    bool is_spread = goes_on && ticks < (ending == INTERRUPTED ? SAMPLE_TICKS : SLEEP_TICKS);
    int64_t in_loop =
        is_spread || ending == PREEMPTED ? ticks : hr_min(ticks, expected.at_present_pace);
    int64_t mpi_ticks = book_to_sites(loop, expected, in_loop);
    hr_switch_from(self, HR_MPI, HR_USEFUL, self->since + mpi_ticks);
    HR_STORE(self->polls.failed_at, self->ticks[HR_MPI]);
    if (ending == RAN_ITS_LENGTH && goes_on)
        check_pace(loop, expected, ticks, now);
    else if (ending != INTERRUPTED)
        count_guess(loop, ticks - in_loop, now);
    return true;
}

/* A success may well take longer than usual, but not one after the other. */
static void check_success(struct hr_poll_loop *loop, const struct hr_site *site, int64_t ticks,
                          int64_t now) {
    int64_t excess = loop->slow_successes + ticks - site->polling.success_ticks * 3 / 2;
    loop->slow_successes = hr_clamp(excess, 0, STRETCH_TICKS);
    count_guess(loop, excess - STRETCH_TICKS, now);
}

void hr_end_stretch_in_poll(struct hr_record *self) {
    struct hr_poll_loop *loop = &self->mpi->poll_loop;
    /* A fibre may have left the poll, and come back after other calls. */
    if (!loop->is_in_stretch || self->version != loop->version)
        return;
    int64_t now = hr_now(), ticks = hr_max(now - self->since, 0);
    struct expectation expected = expectation_of(loop);
    enum ending ending = stop(self, expected, now);
    int64_t in_loop = ending == PREEMPTED ? ticks : hr_min(ticks, expected.at_present_pace);
    if (ending != INTERRUPTED)
        check_success(loop, self->mpi->last_site, ticks - in_loop, now);
    int64_t mpi_ticks = book_to_sites(loop, expected, in_loop);
    hr_switch_from(self, HR_USEFUL, HR_MPI, self->since + in_loop - mpi_ticks);
    hr_switch_from(self, HR_MPI, HR_MPI, self->since + mpi_ticks);
    HR_STORE(self->polls.failed_at, self->ticks[HR_MPI]);
}

int64_t hr_look_for_long_polls(void) {
    HR_EACH_SLOT(slot) {
        struct hr_record *record = &slot->record;
        int64_t left = HR_LOAD(record->polls.untimed_left);
        if (left >= 0 && HR_LOAD(record->state) == HR_MPI && hr_last_call_was_failed_poll(record) &&
            hr_now() - HR_LOAD(record->since) > SAMPLE_TICKS)
            __atomic_compare_exchange_n(&record->polls.untimed_left, &left, HR_INTERRUPTED, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    }
    return HR_WITH_NEXT_TICK;
}
