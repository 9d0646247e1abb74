#include "postproc/analysis/run/contention.h"

#include <math.h>

/* Work has adapted to the load if the measured times are this much more even than it is. */
static const double ADAPTED = 0.35;
/* Every node keeps threads from their cores for about this share of the time. */
static const double BACKGROUND = 0.02;

double hr_level_work(struct hr_worker *workers, size_t count) {
    struct hr_worker most = {0}, mean = {0};
    for (const struct hr_worker *worker = workers; worker < workers + count; worker++) {
        most.work_s = fmax(most.work_s, worker->work_s);
        most.measured_s = fmax(most.measured_s, worker->measured_s);
        most.error_s = fmax(most.error_s, worker->error_s);
        mean.work_s += worker->work_s / (double)count;
        mean.measured_s += worker->measured_s / (double)count;
    }
    bool has_adapted =
        1 - mean.measured_s / most.measured_s < ADAPTED * (1 - mean.work_s / most.work_s);
    if (!has_adapted && most.work_s - mean.work_s > most.error_s)
        return most.work_s;
    for (size_t i = 0; i < count; i++)
        workers[i].work_s = mean.work_s;
    return mean.work_s;
}

struct hr_turns hr_own_turns(const struct hr_worker *workers, size_t count, double length_s,
                             double needed_s, double most_wake_s) {
    double delays_s = 0, longest_delay_s = 0, wakes_s = 0, slowdown = 1;
    for (const struct hr_worker *worker = workers; worker < workers + count; worker++) {
        double delay_s = fmax(worker->measured_s - worker->work_s, 0);
        if (delay_s + worker->wake_s < BACKGROUND * length_s)
            continue;
        delays_s += delay_s;
        wakes_s += worker->wake_s;
        longest_delay_s = fmax(longest_delay_s, delay_s);
        if (worker->work_s > 0)
            slowdown = fmax(slowdown, worker->measured_s / worker->work_s);
    }
    /* Among many workers, delays overlap, unless steps are so short that each delay stops all. */
    double explained_s =
        fmin(delays_s + fmin(wakes_s, 2 * most_wake_s), 2 * longest_delay_s + 2 * most_wake_s);
    double certain_s = fmax(length_s - needed_s - explained_s, 0);
    double even_s = (length_s - fmin(wakes_s, most_wake_s)) / slowdown - needed_s;
    return (struct hr_turns){certain_s, fmax(certain_s, even_s)};
}
