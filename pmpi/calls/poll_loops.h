/* A poll that finds nothing may take less time than two readings of the clock. So a steady loop of
 * such polls, at one site or several, takes turns between a few that are timed and a *stretch* of
 * some hundred that are only counted. A stretch is timed as a whole, and divided between its sites
 * and useful time as their timed polls were.
 *
 * That cannot place a rare long poll, or long work between two polls. They show as a stretch that
 * takes longer than expected. A sample that lands in one ends the stretch there, which settles the
 * matter, and time without a core is divided like the rest. Otherwise the surplus is booked by a
 * guess, and all polls are timed until such guesses are again under a 64th of the time. A thread
 * that is not sampled often times all of its polls. */
#ifndef HR_PMPI_POLL_LOOPS_H
#define HR_PMPI_POLL_LOOPS_H

#include "pmpi/calls/sites.h"

/* After each poll that was made from useful time and has a duration, just before its end. It
 * `follows` one that failed if the state has not changed between them. This may begin a stretch. */
void hr_learn_from_poll(struct hr_record *self, struct hr_site *site, bool follows, bool found,
                        int64_t duration);

/* Our own thread asks about a sleep that it has seen, and so serves as a sample does. */
HR_INLINE bool hr_is_asked_about_sleep(const struct hr_record *self) {
    return HR_LOAD(self->polls.asked) == self->polls.failed_at;
}

/* A poll that was just beginning has counted down from HR_INTERRUPTED. */
HR_INLINE bool hr_polls_were_interrupted(const struct hr_record *self) {
    return HR_LOAD(self->polls.untimed_left) <= HR_INTERRUPTED;
}

HR_INLINE bool hr_stretch_goes_on(const struct hr_record *self) {
    return HR_LOAD(self->polls.untimed_left) > 0 && !hr_is_asked_about_sleep(self) &&
           hr_clock_runs();
}

/* The site of a poll, or NULL if that is no part of the stretch. Most loops have only one. */
HR_INLINE struct hr_site *hr_site_in_stretch(struct hr_record *self, int function,
                                             const void *frame_address) {
    struct hr_site *site = self->mpi->last_site;
    uint64_t key = hr_place_key(hr_caller_frame(frame_address).pc, function);
    if (HR_UNLIKELY(site->polling.key != key)) {
        if ((site = hr_known_site(self->mpi, function, frame_address)))
            site->polling.key = key;
        else
            site = hr_site_of(self->mpi, function, frame_address);
        if (site->polling.version != self->version)
            return NULL;
        HR_STORE(self->mpi->last_site, site);
        HR_STORE(self->polls.site_ticks, &site->slept_ticks);
    }
    return HR_UNLIKELY(site->polling.version != self->version) ? NULL : site;
}

/* Books the stretch, and returns whether it held any polls. `next` is the site of the call that is
 * about to begin, or NULL. */
bool hr_end_stretch(struct hr_record *self, const struct hr_site *next, int64_t now);

/* The same when an untimed poll has returned. The record then shows it as having begun at the time
 * that seems likeliest. */
void hr_end_stretch_in_poll(struct hr_record *self);

/* A glance of our own thread's. A poll that sleeps, as for a lock or a file, gets no sample. */
int64_t hr_look_for_long_polls(void);

#endif
