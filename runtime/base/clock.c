#include "runtime/base/clock.h"

#include "runtime/base/small_file.h"

#include <string.h>

struct hr_clock hr_clock = {.setting = ~INT64_C(0), .cycle_offset = -1};

struct reading {
    int64_t ticks, nanoseconds;
};
static struct reading origin;

/* The tightest of a few tries, as being preempted between the two clocks would skew the rate. */
static struct reading read_both_clocks(void) {
    struct reading best = {0};
    int64_t tightest = INT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        int64_t before = hr_raw_ticks();
        int64_t nanoseconds = hr_nanoseconds(CLOCK_MONOTONIC);
        int64_t gap = hr_raw_ticks() - before;
        if (gap < tightest) {
            tightest = gap;
            best = (struct reading){before + gap / 2, nanoseconds};
        }
    }
    return best;
}

void hr_clock_choose(void) {
    if (origin.ticks)
        return;
    /* The kernel keeps this source only while it ticks evenly and agrees between cores. */
    char source[32];
    hr_read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                 sizeof source);
    hr_clock.counts_cycles = strcmp(source, HR_CYCLE_CLOCKSOURCE) == 0;
    origin = read_both_clocks();
}

void hr_clock_run(bool run) {
    int64_t now = hr_now();
    if (run == hr_clock_runs())
        return;
    HR_STORE(hr_clock.cycle_offset, -1);
    HR_PUBLISH(hr_clock.setting, run ? hr_raw_ticks() - now : ~now);
    if (run && hr_clock.counts_cycles)
        HR_PUBLISH(hr_clock.cycle_offset, hr_clock.setting);
}

double hr_seconds_per_tick(void) {
    if (!hr_clock.counts_cycles)
        return 1e-9;
    struct reading now = read_both_clocks();
    return 1e-9 * (double)(now.nanoseconds - origin.nanoseconds) /
           (double)(now.ticks - origin.ticks);
}
