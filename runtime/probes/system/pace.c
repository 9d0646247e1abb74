#include "runtime/probes/system/pace.h"

#include "runtime/threads/probe.h"

enum { MS = 1000000, WAKING_UP = 50000, RANDOM_BITS = 10 };
/* One part in so many of a core's time. What looks find must also be sorted and saved, so later on
 * their cost weighs more than that of waking up. */
enum { EARLY_PART = 50, LATER_PART = 900, LATER_PART_OF_LOOKS = 1800 };
enum { BUSY_PAUSE = 4 * MS, CALM_PAUSE = 40 * MS, CALM_AFTER = 500 * MS };
enum { FIRST_STILL_AFTER = 50 * MS, STILL_AFTER = 1500 * MS };
static const int64_t EARLY = INT64_C(3000) * MS;

/* A program that has never blocked is soon left alone. */
static int64_t wanted_pause(const struct hr_pace *pace, int64_t now) {
    if (!pace->last_blocked)
        return hr_clamp((now - pace->start) / 4, BUSY_PAUSE, CALM_PAUSE);
    return now - pace->last_blocked < CALM_AFTER ? BUSY_PAUSE : CALM_PAUSE;
}

/* The next visit will tell if a thread has waited meanwhile, however briefly. */
static bool is_still(const struct hr_pace *pace, int64_t now) {
    return pace->last_look ? now - pace->last_look > STILL_AFTER
                           : now - pace->start > FIRST_STILL_AFTER;
}

int64_t hr_next_pause(struct hr_pace *pace, int64_t now, int64_t cost, bool found_blocked) {
    bool is_early = now - pace->start < EARLY;
    /* The first walk through some code is slow once, which must not cost a short run its looks. */
    if (is_early)
        cost = hr_min(cost, 4 * (pace->cost + WAKING_UP));
    pace->cost += (cost - pace->cost) / 4;
    if (found_blocked)
        pace->last_blocked = now;
    if (is_still(pace, now))
        return HR_WITH_NEXT_TICK;
    int64_t affordable = is_early
                             ? (pace->cost + WAKING_UP) * EARLY_PART
                             : pace->cost * LATER_PART_OF_LOOKS + (int64_t)WAKING_UP * LATER_PART;
    int64_t mean = hr_max(affordable, wanted_pause(pace, now));
    return mean / 2 + (mean * (int64_t)hr_spread((uint64_t)now, RANDOM_BITS) >> RANDOM_BITS);
}
