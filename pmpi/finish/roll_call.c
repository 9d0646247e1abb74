#include "pmpi/finish/roll_call.h"

#include "pmpi/finish/progress.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* Ranks return from MPI_Init together. One that has not joined this long after has no preload. */
static const double JOINING_S = 1;

/* This rank could not read the roll; or it was the last to leave, but some had not joined, and may
 * only have been slow. */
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

static enum hr_verdict watch_token(const struct hr_member *member, int token, double until_s,
                                   void (*keep_moving)(void)) {
    /* Others may count on this rank, so it leaves without a verdict only if none can be read. */
    const double last_resort_s = 10;
    /* A rank that decides marks the token (see roll.h) just after it has removed it, and an `rm -r`
     * of the spool takes a moment too. */
    const double settling_s = 0.1;
    double start_s = hr_process_age_s(), deleted_s = INFINITY;
    for (;;) {
        double now_s = hr_process_age_s();
        if (now_s >= until_s && isinf(deleted_s))
            hr_roll_decide(member->spool, HR_APART);
        enum hr_verdict verdict = hr_roll_verdict(member->spool, token);
        if (verdict == HR_SPOOL_DELETED)
            deleted_s = fmin(deleted_s, now_s);
        if (verdict == HR_TOGETHER || verdict == HR_APART || now_s > deleted_s + settling_s ||
            now_s > fmax(start_s, until_s) + last_resort_s)
            return verdict;
        pause_between_looks(now_s - start_s, member->ranks, keep_moving);
    }
}

static enum hr_verdict await_verdict(const struct hr_member *member, double until_s,
                                     void (*keep_moving)(void)) {
    int token = hr_roll_watch(member->spool);
    enum hr_verdict verdict = watch_token(member, token, until_s, keep_moving);
    if (token >= 0)
        close(token);
    return verdict;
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

static bool all_agree(const struct hr_member *member, const struct hr_attendance *all) {
    return all->left == member->ranks && all->terms.willing && all->terms.message_balance == 0;
}

static enum hr_verdict sign_and_wait(struct hr_terms terms, void (*keep_moving)(void)) {
    const struct hr_member *member = hr_output_member();
    if (!member)
        return HR_APART;
    if (!terms.willing)
        hr_roll_decide(member->spool, HR_APART);
    /* A verdict that was given without this rank is not meant for it. */
    if (hr_roll_verdict(member->spool, -1) != HR_UNDECIDED)
        terms.willing = false;
    if (!hr_roll_leave(member->spool, member->rank, terms)) {
        hr_output_left_unfinished(strerror(errno));
        /* The record may be there all the same, and a verdict may rest on it. */
        return terms.willing ? await_verdict(member, 0, keep_moving) : HR_APART;
    }
    struct hr_attendance all;
    bool last = is_last(member, &all, keep_moving);
    if (last || all.failure)
        hr_roll_decide(member->spool, last && all_agree(member, &all) ? HR_TOGETHER : HR_APART);
    enum hr_verdict verdict =
        terms.willing ? await_verdict(member, hr_process_age_s() + patience_s(), keep_moving)
                      : HR_APART;
    if (verdict == HR_TOGETHER)
        return verdict;
    finishes_late = last ? all.joined < member->ranks : all.failure != 0;
    if (last && !finishes_late && hr_roll_claim(member->spool))
        hr_output_finish();
    return verdict;
}

bool hr_roll_call(struct hr_terms terms, const struct hr_profile *snapshot) {
    /* The last rank to leave makes the profile from the spool, or finds it not worth keeping. */
    if (hr_disk_is_limited() || hr_output_is_too_short()) {
        hr_roll_call_unwilling();
        return false;
    }
    enum hr_verdict verdict = sign_and_wait(terms, hr_let_mpi_progress);
    if (verdict == HR_SPOOL_DELETED && hr_output_save_again(snapshot))
        verdict = sign_and_wait(terms, hr_let_mpi_progress);
    return verdict == HR_TOGETHER;
}

static void sign_unwilling(void) { sign_and_wait((struct hr_terms){0}, NULL); }

void hr_roll_call_unwilling(void) { hr_use_disk(sign_unwilling); }

static void conclude(void) {
    const struct hr_member *member = finishes_late ? hr_output_member() : NULL;
    struct hr_attendance all = {0};
    finishes_late = false;
    if (member && hr_roll_all_left(member->spool, &all) && hr_roll_claim(member->spool))
        hr_output_finish();
    else if (all.failure && all.failure != ENOENT)
        hr_output_left_unfinished(strerror(all.failure));
}

void hr_roll_call_conclude(void) {
    hr_use_disk(conclude);
    hr_service_stop();
}

static void decline(void) {
    const struct hr_member *member = hr_output_member();
    if (member)
        hr_roll_decide(member->spool, HR_APART);
}

void hr_roll_call_decline(void) { hr_use_disk(decline); }
