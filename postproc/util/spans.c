#include "postproc/util/spans.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* Among n random points, the widest gap is about ln n times the mean. One that is wider by this
 * many means comes about once in 150 times. */
static const double UNLIKELY = 5;

static int compare_sightings(const void *left, const void *right) {
    const struct hr_sighting *a = left, *b = right;
    return (a->low > b->low) - (a->low < b->low);
}

struct side {
    double empty, weight;
};

/* `gaps[i]` is the empty room before sighting i. */
static struct side side_of(const struct hr_sighting *sightings, const double *gaps, size_t first,
                           size_t end) {
    struct side side = {0, sightings[first].weight};
    for (size_t i = first + 1; i < end; i++) {
        side.empty += gaps[i];
        side.weight += sightings[i].weight;
    }
    return side;
}

/* The sighting after the widest gap, if that is too wide for both its sides; else `end`. */
static size_t find_break(const struct hr_sighting *sightings, const double *gaps, size_t first,
                         size_t end) {
    size_t widest = first + 1;
    for (size_t i = widest; i < end; i++)
        if (gaps[i] > gaps[widest])
            widest = i;
    if (widest == end)
        return end;
    struct side before = side_of(sightings, gaps, first, widest);
    struct side after = side_of(sightings, gaps, widest, end);
    double mean = fmax(before.empty / before.weight, after.empty / after.weight);
    return gaps[widest] > (log1p(before.weight + after.weight) + UNLIKELY) * mean ? widest : end;
}

static struct hr_span span_of(const struct hr_sighting *sightings, const double *gaps, size_t first,
                              size_t end) {
    double high = sightings[first].high;
    for (size_t i = first; i < end; i++)
        high = fmax(high, sightings[i].high);
    double mean_gap =
        side_of(sightings, gaps, first, end).empty / fmax((double)(end - first - 1), 1);
    return (struct hr_span){sightings[first].low - mean_gap, high + mean_gap, first, end - first};
}

size_t hr_find_spans(struct hr_sighting *sightings, size_t count, struct hr_span *spans) {
    if (count == 0)
        return 0;
    qsort(sightings, count, sizeof *sightings, compare_sightings);
    g_autofree double *gaps = g_new0(double, count);
    double reached = sightings[0].high;
    for (size_t i = 1; i < count; i++) {
        gaps[i] = fmax(0, sightings[i].low - reached);
        reached = fmax(reached, sightings[i].high);
    }
    g_autofree size_t *ends = g_new(size_t, count); /* A stack, of the parts still to split. */
    size_t found = 0, first = 0, depth = 1;
    for (ends[0] = count; depth > 0;) {
        size_t end = ends[depth - 1], split = find_break(sightings, gaps, first, end);
        if (split < end) {
            ends[depth++] = split;
        } else {
            spans[found++] = span_of(sightings, gaps, first, end);
            first = ends[--depth];
        }
    }
    return found;
}
