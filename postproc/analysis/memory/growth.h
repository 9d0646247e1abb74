/* Tells steady growth of a rank's memory from start-up, a few steps and a sawtooth. */
#ifndef HR_POSTPROC_ANALYSIS_MEMORY_GROWTH_H
#define HR_POSTPROC_ANALYSIS_MEMORY_GROWTH_H

#include "runtime/format/profile.h"

struct hr_growth {
    double bytes_per_s; /* 0 unless it is steady, and NaN if the run is too short to tell. */
    double bytes;       /* What it added in the stretch that was judged. */
    /* Infinite, unless the rank only fills what it has reserved: then what is left of that. */
    double most_to_come_bytes;
};

/* From one rank's rows of /memory_bins. */
struct hr_growth hr_steady_growth(const struct hr_memory_bin *bins, size_t count);

#endif
