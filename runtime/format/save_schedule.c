#include "runtime/format/save_schedule.h"

#include <stdint.h>

/* The preloaded library does without libm. */
static double least(double a, double b) { return a < b ? a : b; }
static double most(double a, double b) { return a > b ? a : b; }

static const double FIRST_SAVE_S = 1, SHORT_INTERVAL_S = 4;

/* A kill loses an interval and the wait for the write, which must stay under 10 s or 2%. */
static double wanted_interval_s(const struct hr_schedule *schedule) {
    const double young_s = 32, longest_s = 256, age_s = schedule->saved_s;
    double settled_s = schedule->interval_s > 0 ? schedule->interval_s
                       : age_s < young_s        ? SHORT_INTERVAL_S
                                                : least(most(age_s / 64, 8), longest_s);
    return least(most(age_s, FIRST_SAVE_S), settled_s);
}

/* Intervals differ only by powers of two, so that a rank which saves less often than the others
 * still does so at their times. */
static double round_down(const struct hr_schedule *schedule, double wanted_s) {
    double interval_s = schedule->interval_s > 0 ? schedule->interval_s : 1;
    while (interval_s > wanted_s)
        interval_s /= 2;
    while (2 * interval_s <= wanted_s)
        interval_s *= 2;
    return interval_s;
}

/* The first multiple after `time_s`, and after the budget has covered the last save. */
static double next_multiple(const struct hr_schedule *schedule, double step_s, double time_s) {
    const double rounding = 1e-6;
    return step_s * (double)((int64_t)(most(time_s, schedule->paid_s) / step_s + rounding) + 1);
}

static double next_regular_s(const struct hr_schedule *schedule) {
    double interval_s = round_down(schedule, wanted_interval_s(schedule));
    while (interval_s < schedule->paid_s - schedule->saved_s)
        interval_s *= 2;
    return next_multiple(schedule, interval_s, schedule->saved_s);
}

/* The first save of a stall shows where the rank is stuck. Later ones only show for how long. */
static double next_in_stall_s(const struct hr_schedule *schedule) {
    double noticed_s = schedule->moved_s + most(2, 1.5 * schedule->usual_stall_s);
    if (schedule->saved_s < noticed_s)
        return next_multiple(schedule, 1, noticed_s);
    double wanted_s = most(SHORT_INTERVAL_S, (schedule->saved_s - schedule->moved_s) / 4);
    return next_multiple(schedule, round_down(schedule, wanted_s), schedule->saved_s);
}

double hr_next_snapshot_s(const struct hr_schedule *schedule, bool is_urgent) {
    if (__builtin_isinf(schedule->interval_s))
        return schedule->interval_s;
    if (is_urgent)
        return schedule->paid_s;
    double regular_s = next_regular_s(schedule);
    return wanted_interval_s(schedule) <= SHORT_INTERVAL_S
               ? regular_s
               : least(regular_s, next_in_stall_s(schedule));
}

/* From 0 to 1. Steps of the golden ratio spread any range of ranks evenly, such as a node's. */
static double place_in_line(int rank) {
    return (double)((uint32_t)rank * UINT32_C(0x9e3779b9)) / 0x1p32;
}

double hr_book_snapshot(struct hr_schedule *schedule, double now_s, size_t bytes) {
    /* How long the budget takes to cover such a write from every rank. */
    double cost_s =
        schedule->ranks * most(1.0 / HR_JOB_WRITES_PER_S, (double)bytes / HR_JOB_BYTES_PER_S);
    schedule->saved_s = now_s;
    schedule->paid_s = now_s + cost_s;
    const double not_worth_a_sleep_s = 0.01;
    return cost_s < not_worth_a_sleep_s ? now_s : now_s + cost_s * place_in_line(schedule->rank);
}

/* A program whose every step takes 10 s does not hang after 2. What was usual fades slowly. */
void hr_book_progress(struct hr_schedule *schedule, double now_s) {
    const double longest_usual_s = 20, fading = 1.0 / 8;
    double stood_s = now_s - schedule->moved_s;
    schedule->usual_stall_s =
        most(schedule->usual_stall_s - fading * stood_s, least(stood_s, longest_usual_s));
    schedule->moved_s = now_s;
}

bool hr_keeps_heartbeat(const struct hr_schedule *schedule) {
    enum { KEEPERS = 4 };
    return schedule->rank % ((schedule->ranks - 1) / KEEPERS + 1) == 0;
}
