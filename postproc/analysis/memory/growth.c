/* What is judged is the floor: at each time, the least that the rank holds from then on. Memory
 * that is given back never raises it, so it is flat under a sawtooth. */
#include "postproc/analysis/memory/growth.h"

#include "postproc/util/series.h"

#include <glib.h>
#include <math.h>

enum { PARTS = 6, LEAST_BINS = 12, MOST_BINS = 64 };
static const double SHORTEST_RUN_S = 0.9;
/* Shares of the run. Start-up and the release of everything at the end are left out. */
static const double AFTER_START = 0.2, LATE_START = 0.5, BEFORE_END = 0.95;
/* The tables of MPI, of the C library and of Headroom itself grow by less. */
static const double LEAST_GROWTH_BYTES = 4 << 20;
/* Of the usual rate, what the slowest part and the later half must keep. */
static const double SLOWEST_PART = 0.25, LATER_HALF = 0.6;
/* A part with this multiple of the usual rate has a step in it, unless each part is QUICKER
 * than the one before. */
static const double STEP_PART = 2.2, QUICKER = 1.05;

struct floor {
    const struct hr_memory_bin *bins;
    size_t last;
    double bytes[MOST_BINS];
};

static double rate(const struct floor *floor, size_t from, size_t to) {
    double seconds = floor->bins[to].end_s - floor->bins[from].end_s;
    return seconds > 0 ? (floor->bytes[to] - floor->bytes[from]) / seconds : 0;
}

static size_t start_of_part(const struct floor *floor, size_t first, size_t part) {
    return first + part * (floor->last - first) / PARTS;
}

static double rate_of_part(const struct floor *floor, size_t first, size_t part) {
    return rate(floor, start_of_part(floor, first, part), start_of_part(floor, first, part + 1));
}

/* Of the first `count` parts. */
static double median_rate(const struct floor *floor, size_t first, size_t count) {
    double rates[PARTS];
    for (size_t part = 0; part < count; part++)
        rates[part] = rate_of_part(floor, first, part);
    return hr_median(rates, count);
}

static bool rises_throughout(const struct floor *floor, size_t first) {
    double slowest = INFINITY;
    for (size_t part = 0; part < PARTS; part++)
        slowest = fmin(slowest, rate_of_part(floor, first, part));
    double later = rate(floor, start_of_part(floor, first, PARTS / 2), floor->last);
    return slowest > SLOWEST_PART * median_rate(floor, first, PARTS) &&
           later >= LATER_HALF * median_rate(floor, first, PARTS / 2);
}

static bool accelerates(const struct floor *floor, size_t first) {
    for (size_t part = 1; part < PARTS; part++)
        if (rate_of_part(floor, first, part) < QUICKER * rate_of_part(floor, first, part - 1))
            return false;
    return true;
}

/* The rate to expect from here on: the Theil-Sen estimator, over the pairs of bins that have no
 * part with a step between them. */
static double lasting_rate(const struct floor *floor, size_t first) {
    if (accelerates(floor, first))
        return rate_of_part(floor, first, PARTS - 1);
    double most = STEP_PART * median_rate(floor, first, PARTS), rates[MOST_BINS * MOST_BINS / 2];
    size_t count = 0, after_step = first;
    for (size_t part = 0; part < PARTS; part++) {
        size_t end = start_of_part(floor, first, part + 1);
        if (rate_of_part(floor, first, part) > most)
            after_step = end;
        for (size_t to = start_of_part(floor, first, part) + 1; to <= end; to++)
            for (size_t from = after_step; from < to; from++)
                rates[count++] = rate(floor, from, to);
    }
    return hr_median(rates, count);
}

/* The largest amount that the rank gave back for good before that bin. */
static double earlier_fall(const struct floor *floor, size_t first, size_t end) {
    double fall = 0;
    for (size_t bin = first; bin < end; bin++)
        fall = fmax(fall, (double)floor->bins[bin].least_bytes - floor->bytes[bin]);
    return fall;
}

static size_t first_bin_after(const struct floor *floor, double time_s) {
    size_t bin = 0;
    while (bin < floor->last && floor->bins[bin].end_s < time_s)
        bin++;
    return bin;
}

/* An array that was allocated at the start becomes resident only as it is filled. */
static double most_to_come(const struct floor *floor, size_t first, double grown_bytes) {
    const struct hr_memory_bin *from = &floor->bins[first], *to = &floor->bins[floor->last];
    double reserved_from = (double)from->reserved_bytes + (double)from->shared_bytes;
    double reserved_to = (double)to->reserved_bytes + (double)to->shared_bytes;
    if (reserved_to - reserved_from >= SLOWEST_PART * grown_bytes)
        return INFINITY;
    return fmax(reserved_to - (double)to->least_bytes, 0);
}

static struct floor floor_of(const struct hr_memory_bin *bins, size_t count) {
    struct floor floor = {.bins = bins, .last = count - 2};
    while (floor.last > 0 && bins[floor.last].end_s > BEFORE_END * bins[count - 1].end_s)
        floor.last--;
    double least = INFINITY;
    for (size_t bin = floor.last + 1; bin-- > 0;)
        floor.bytes[bin] = least = fmin(least, (double)bins[bin].least_bytes);
    return floor;
}

struct hr_growth hr_steady_growth(const struct hr_memory_bin *bins, size_t count) {
    if (count < LEAST_BINS || count > MOST_BINS || bins[count - 1].end_s < SHORTEST_RUN_S)
        return (struct hr_growth){NAN, 0, 0};
    struct floor floor = floor_of(bins, count);
    size_t early = first_bin_after(&floor, AFTER_START * bins[count - 1].end_s);
    size_t starts[] = {early, first_bin_after(&floor, LATE_START * bins[count - 1].end_s)};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        size_t first = starts[i];
        double bytes = floor.bytes[floor.last] - floor.bytes[first];
        /* After a fall, a late rise may be only the last of a few long teeth. */
        if (floor.last - first >= PARTS && bytes >= LEAST_GROWTH_BYTES &&
            earlier_fall(&floor, early, first + (first > early)) < bytes / 2 &&
            rises_throughout(&floor, first))
            return (struct hr_growth){lasting_rate(&floor, first), bytes,
                                      most_to_come(&floor, early, bytes)};
    }
    return (struct hr_growth){0};
}
