#include "pmpi/finish/roll_call.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* Ranks return from MPI_Init together. One that has not joined this long after has no preload. */
static const double JOINING_S = 1;

/* This rank was the last to leave, but some had not joined, and may only have been slow. */
static bool finishes_late;

/* Most ranks would spend this time waiting in MPI_Finalize. For the rest it is a delay. */
static double patience_s(void) { return fmin(2 + 0.01 * hr_process_age_s(), 60); }

/* Looks less often as the wait goes on, and in a large job, to spare the file server. */
static void pause_between_looks(double waited_s, int ranks, void (*keep_moving)(void)) {
    const double step_s = 0.0002;
    double end_s = hr_process_age_s() + fmin(waited_s / 8 + 1e-5 * ranks, 1);
    do {
        if (keep_moving)
            keep_moving();
        nanosleep(&(struct timespec){0, (long)(1e9 * step_s)}, NULL);
    } while (hr_process_age_s() < end_s);
}

static enum hr_verdict await_verdict(const struct hr_member *member, double until_s,
                                     void (*keep_moving)(void)) {
    /* Others may count on this rank, so it leaves without a verdict only if none can be read. */
    const double last_resort_s = 10;
    double start_s = hr_process_age_s();
    for (;;) {
        double now_s = hr_process_age_s();
        if (now_s >= until_s)
            hr_roll_decide(member->spool, HR_APART);
        enum hr_verdict verdict = hr_roll_verdict(member->spool);
        if (verdict != HR_UNDECIDED || now_s > fmax(start_s, until_s) + last_resort_s)
            return verdict;
        pause_between_looks(now_s - start_s, member->ranks, keep_moving);
    }
}

/* Whether this rank is the last of all that have joined, or still will. */
static bool is_last(const struct hr_member *member, struct hr_attendance *all,
                    void (*keep_moving)(void)) {
    double start_s = hr_process_age_s();
    while (hr_roll_all_left(member->spool, all)) {
        if (all->joined >= member->ranks || hr_process_age_s() > member->joined_s + JOINING_S)
            return true;
        pause_between_looks(hr_process_age_s() - start_s, member->ranks, keep_moving);
    }
    return false;
}

bool hr_roll_call(uint64_t terms, void (*keep_moving)(void)) {
    const struct hr_member *member = hr_output_member();
    if (!member)
        return false;
    if (terms == HR_UNWILLING)
        hr_roll_decide(member->spool, HR_APART);
    if (hr_roll_verdict(member->spool) != HR_UNDECIDED)
        terms = HR_UNWILLING;
    if (!hr_roll_leave(member->spool, member->rank, terms)) {
        hr_output_left_unfinished(strerror(errno));
        /* The record may be there all the same, and a verdict may rest on it. */
        return await_verdict(member, 0, keep_moving) == HR_TOGETHER;
    }
    struct hr_attendance all;
    bool last = is_last(member, &all, keep_moving);
    if (last)
        hr_roll_decide(member->spool, all.left == member->ranks && all.terms != HR_UNWILLING
                                          ? HR_TOGETHER
                                          : HR_APART);
    if (await_verdict(member, hr_process_age_s() + patience_s(), keep_moving) == HR_TOGETHER)
        return true;
    finishes_late = last && all.joined < member->ranks;
    if (last && !finishes_late && hr_roll_claim(member->spool))
        hr_output_finish();
    return false;
}

void hr_roll_call_conclude(void) {
    const struct hr_member *member = finishes_late ? hr_output_member() : NULL;
    struct hr_attendance all;
    finishes_late = false;
    if (member && hr_roll_all_left(member->spool, &all) && hr_roll_claim(member->spool))
        hr_output_finish();
}

void hr_roll_call_decline(void) {
    const struct hr_member *member = hr_output_member();
    if (member)
        hr_roll_decide(member->spool, HR_APART);
}
