#include "pmpi/calls/polls.h"

int64_t hr_reading_ticks;

void hr_polls_start(void) {
    enum { TRIES = 8, READINGS = 32 };
    int64_t least = INT64_MAX;
    for (int try = 0; try < TRIES; try++) {
        int64_t start = hr_raw_ticks(), end = start;
        for (int i = 0; i < READINGS; i++)
            end = hr_raw_ticks();
        least = hr_clamp(end - start, 0, least);
    }
    hr_reading_ticks = least / READINGS;
}
