/* Estimates the ranges of addresses that a sample of them came from. */
#ifndef HR_POSTPROC_UTIL_SPANS_H
#define HR_POSTPROC_UTIL_SPANS_H

#include <stddef.h>

/* Addresses that one sample shows to be in use. */
struct hr_sighting {
    double low, high;
    double weight; /* 1 if it was drawn on its own; those that were drawn together share that. */
    const void *source;
};

/* A range whose sightings lie as close together as chance explains. */
struct hr_span {
    double low, high; /* With what the outermost sightings are likely to have missed. */
    size_t first, count;
};

/* Sorts the sightings, and fills `spans`, which has room for as many. Returns their number. */
size_t hr_find_spans(struct hr_sighting *sightings, size_t count, struct hr_span *spans);

#endif
