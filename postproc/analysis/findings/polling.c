/* Ranks that wait for MPI by polling it and sleeping in between. */
#include "postproc/analysis/findings/stay_words.h"

#include <math.h>

static const double NOTICEABLE_SHARE = 0.05;

/* A program may poll several times before each sleep, and a sleep is a voluntary switch. */
static double sleeps_of(struct hr_thread row) {
    int64_t sleeps = row.voluntary_switches > 0 ? MIN(row.failed_polls, row.voluntary_switches)
                                                : row.failed_polls;
    return fmax((double)sleeps, 1);
}

/* A long wait ends half a sleep late. One that takes a single sleep may have needed none. */
static double overslept_s(struct hr_thread row) {
    double last_sleeps = CLAMP((double)row.polled_waits / sleeps_of(row), 0, 1);
    return row.polling_s * last_sleeps * (1 + last_sleeps) / 2;
}

/* The model of free cores takes all turns that ranks take for the load's fault. But if every rank
 * oversleeps, so does the one that the others wait for. Returns what that adds to its run. */
static double taken_for_load_s(const struct hr_finder *finder, double waited_s) {
    const struct hr_run_model *run = finder->run;
    double least_s = finder->measured->elapsed_s - run->elapsed_s;
    for (size_t i = 0; i < run->rank_count; i++) {
        double rank_s = 0;
        for (size_t slot = 0; slot < run->ranks[i].thread_count; slot++)
            rank_s = fmax(rank_s, overslept_s(hr_row_of(&run->ranks[i].threads[slot])));
        least_s = fmin(least_s, rank_s - fmax(waited_s, 0));
    }
    return fmax(least_s, 0);
}

double hr_find_polling(struct hr_finder *finder, double waited_s) {
    const struct hr_run_model *run = finder->run;
    struct hr_thread worst = {0};
    double late_s = 0;
    for (const struct hr_run_thread *thread = run->threads;
         thread < run->threads + run->thread_count; thread++) {
        struct hr_thread row = hr_row_of(thread);
        if (!thread->counted || !(row.polling_s > 0))
            continue;
        if (row.polling_s > worst.polling_s)
            worst = row;
        late_s = fmax(late_s, overslept_s(row));
    }
    if (!(worst.polling_s > 0))
        return 0;
    /* Oversleeping costs the run only what it makes the busiest rank wait. */
    double saved_s = fmin(late_s, fmax(waited_s, 0));
    double longer = 1 + taken_for_load_s(finder, waited_s) / run->elapsed_s;
    struct hr_finding *finding =
        hr_add_loss_finding(finder, "polling", "system", longer * hr_speedup_saving(run, saved_s),
                            "Ranks oversleep between polls of MPI");
    if (finding) {
        finding->saves = HR_SAVES_TURNS;
        if (!isnan(finding->speedup)) {
            finding->speedup_low = hr_speedup_saving(run, saved_s / 2);
            double longest = fmin(2 * longer - 1, finder->measured->elapsed_s / run->elapsed_s);
            finding->speedup_high = longest * hr_speedup_saving(run, fmin(2 * late_s, waited_s));
        }
    } else if (worst.polling_s >= NOTICEABLE_SHARE * finder->measured->elapsed_s) {
        finding = hr_add_finding(finder, "polling", "system", HR_TIER_CHECK,
                                 "Ranks wait by polling MPI and sleeping");
        saved_s = 0;
    } else {
        return 0;
    }
    double share = fmin(worst.polling_s / finder->measured->elapsed_s, 1);
    hr_explain_share(finder, finding, share, "asleep between polls",
                     hr_whole_run(finder->measured));
    hr_add_sentence(finding->evidence,
                    "Rank %d sleeps between polls for about %s of the run, %s at a time. That "
                    "counts as waiting in MPI.",
                    worst.rank, HR_PERCENT(share), HR_SECONDS(worst.polling_s / sleeps_of(worst)));
    hr_describe_waits_in(run, HR_MPI, finding);
    hr_add_sentence(finding->advice, "%s",
                    finding->tier == HR_TIER_MEASURED
                        ? "Call MPI_Wait or MPI_Probe in place of the loop, or sleep for "
                          "much less than a step takes."
                        : "See `--view waits` for whom the ranks wait. MPI_Wait or "
                          "MPI_Probe would answer sooner.");
    return saved_s;
}
