/* What is judged is the floor: at each time, the least that the rank holds from then on. Memory
 * that is given back never raises it, so it is flat under a sawtooth. Looks can miss the short gaps
 * between large temporaries, but never a new peak, so the ceiling is the second witness. */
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

struct curve {
    const struct hr_memory_bin *bins;
    size_t last;
    double bytes[MOST_BINS];
};

static double rate(const struct curve *curve, size_t from, size_t to) {
    double seconds = curve->bins[to].end_s - curve->bins[from].end_s;
    return seconds > 0 ? (curve->bytes[to] - curve->bytes[from]) / seconds : 0;
}

static size_t start_of_part(const struct curve *curve, size_t first, size_t part) {
    return first + part * (curve->last - first) / PARTS;
}

static double rate_of_part(const struct curve *curve, size_t first, size_t part) {
    return rate(curve, start_of_part(curve, first, part), start_of_part(curve, first, part + 1));
}

/* Of the first `count` parts. */
static double median_rate(const struct curve *curve, size_t first, size_t count) {
    double rates[PARTS];
    for (size_t part = 0; part < count; part++)
        rates[part] = rate_of_part(curve, first, part);
    return hr_median(rates, count);
}

static bool rises_throughout(const struct curve *curve, size_t first) {
    double slowest = INFINITY;
    for (size_t part = 0; part < PARTS; part++)
        slowest = fmin(slowest, rate_of_part(curve, first, part));
    double later = rate(curve, start_of_part(curve, first, PARTS / 2), curve->last);
    return slowest > SLOWEST_PART * median_rate(curve, first, PARTS) &&
           later >= LATER_HALF * median_rate(curve, first, PARTS / 2);
}

static bool accelerates(const struct curve *curve, size_t first) {
    for (size_t part = 1; part < PARTS; part++)
        if (rate_of_part(curve, first, part) < QUICKER * rate_of_part(curve, first, part - 1))
            return false;
    return true;
}

/* The rate to expect from here on: the Theil-Sen estimator, over the pairs of bins that have no
 * part with a step between them. */
static double lasting_rate(const struct curve *curve, size_t first) {
    if (accelerates(curve, first))
        return rate_of_part(curve, first, PARTS - 1);
    double most = STEP_PART * median_rate(curve, first, PARTS), rates[MOST_BINS * MOST_BINS / 2];
    size_t count = 0, after_step = first;
    for (size_t part = 0; part < PARTS; part++) {
        size_t end = start_of_part(curve, first, part + 1);
        if (rate_of_part(curve, first, part) > most)
            after_step = end;
        for (size_t to = start_of_part(curve, first, part) + 1; to <= end; to++)
            for (size_t from = after_step; from < to; from++)
                rates[count++] = rate(curve, from, to);
    }
    return hr_median(rates, count);
}

/* The largest amount that the rank gave back for good before that bin. */
static double earlier_fall(const struct curve *curve, size_t first, size_t end) {
    double fall = 0;
    for (size_t bin = first; bin < end; bin++)
        fall = fmax(fall, (double)curve->bins[bin].least_bytes - curve->bytes[bin]);
    return fall;
}

static size_t first_bin_after(const struct curve *curve, double time_s) {
    size_t bin = 0;
    while (bin < curve->last && curve->bins[bin].end_s < time_s)
        bin++;
    return bin;
}

static double reserved_in(const struct hr_memory_bin *bin) {
    return (double)bin->reserved_bytes + (double)bin->shared_bytes;
}

/* The least in a part of the run, since any one bin may hold a temporary. */
static double reserved_in_part(const struct curve *curve, size_t first, size_t part) {
    double least = INFINITY;
    for (size_t bin = start_of_part(curve, first, part);
         bin <= start_of_part(curve, first, part + 1); bin++)
        least = fmin(least, reserved_in(&curve->bins[bin]));
    return least;
}

/* An array that was allocated at the start becomes resident only as it is filled. */
static double most_to_come(const struct curve *curve, size_t first, double grown_bytes) {
    if (reserved_in_part(curve, first, PARTS - 1) - reserved_in_part(curve, first, 0) >=
        SLOWEST_PART * grown_bytes)
        return INFINITY;
    const struct hr_memory_bin *last = &curve->bins[curve->last];
    return fmax(reserved_in(last) - (double)last->least_bytes, 0);
}

static struct curve floor_of(const struct hr_memory_bin *bins, size_t count) {
    struct curve floor = {.bins = bins, .last = count - 2};
    while (floor.last > 0 && bins[floor.last].end_s > BEFORE_END * bins[count - 1].end_s)
        floor.last--;
    double least = INFINITY;
    for (size_t bin = floor.last + 1; bin-- > 0;)
        floor.bytes[bin] = least = fmin(least, (double)bins[bin].least_bytes);
    return floor;
}

/* At each time, the most that the rank has held so far. */
static struct curve ceiling_of(const struct hr_memory_bin *bins, size_t last) {
    struct curve ceiling = {.bins = bins, .last = last};
    double most = 0;
    for (size_t bin = 0; bin <= last; bin++)
        ceiling.bytes[bin] = most =
            fmax(most, (double)bins[bin].most_bytes - (double)bins[bin].file_bytes);
    return ceiling;
}

static struct hr_growth growth_of(const struct curve *curve, size_t first, size_t early) {
    double bytes = curve->bytes[curve->last] - curve->bytes[first];
    if (curve->last - first < PARTS || bytes < LEAST_GROWTH_BYTES ||
        !rises_throughout(curve, first))
        return (struct hr_growth){0};
    return (struct hr_growth){lasting_rate(curve, first), bytes, most_to_come(curve, early, bytes)};
}

struct hr_growth hr_steady_growth(const struct hr_memory_bin *bins, size_t count) {
    if (count < LEAST_BINS || count > MOST_BINS || bins[count - 1].end_s < SHORTEST_RUN_S)
        return (struct hr_growth){NAN, 0, 0};
    struct curve floor = floor_of(bins, count);
    size_t early = first_bin_after(&floor, AFTER_START * bins[count - 1].end_s);
    size_t starts[] = {early, first_bin_after(&floor, LATE_START * bins[count - 1].end_s)};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        size_t first = starts[i];
        struct hr_growth growth = growth_of(&floor, first, early);
        /* After a fall, a late rise may be only the last of a few long teeth. */
        if (earlier_fall(&floor, early, first + (first > early)) < growth.bytes / 2)
            return growth;
    }
    struct curve ceiling = ceiling_of(bins, floor.last);
    return growth_of(&ceiling, early, early);
}
