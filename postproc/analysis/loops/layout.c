#include "postproc/analysis/loops/layout.h"

#include "postproc/analysis/loops/locality.h"

enum { MOST_STREAMS = 65, LEAST_FOR_A_SPAN = 12 };
/* Of the footprint and of the cache, at most, for an array to stay there among the others. */
static const double RESIDENT_IN_FOOTPRINT = 1.0 / 16, RESIDENT_IN_CACHE = 0.5;
/* Higher addresses are stand-ins for pointers that no sample showed. */
static const uint64_t REAL_ADDRESSES = 1ULL << 47;

/* One stream in the samples of one thread. */
struct seen {
    int count, starts, unaligned_starts;
    double low, high, step;
};

static void add_sighting(struct seen *seen, const struct hr_loop_address *row,
                         const struct hr_loop_sample *sample, uint64_t vector_bytes) {
    double address = (double)row->address;
    seen->low = seen->count ? fmin(seen->low, address) : address;
    seen->high = fmax(seen->high, address);
    seen->step = (double)row->step_bytes;
    seen->count++;
    if (sample->left < 1 || sample->trips < sample->left || row->address >= REAL_ADDRESSES)
        return;
    /* Backwards, the first vector ends where the first iteration's data does. */
    uint64_t done = (uint64_t)(sample->trips - sample->left) + (row->step_bytes < 0);
    seen->starts++;
    seen->unaligned_starts += (row->address - done * (uint64_t)row->step_bytes) % vector_bytes != 0;
}

/* Returns the loop's first row of /loop_streams, and fills `seen` from that one on. */
static size_t see_streams(const struct hr_profile *profile, const struct hr_loop *loop,
                          uint64_t vector_bytes, struct seen *seen) {
    const struct hr_loop_stream *streams = profile->loop_streams.rows;
    size_t first = 0;
    while (
        first < profile->loop_streams.count &&
        !(streams[first].offset == loop->offset && streams[first].module == loop->function->module))
        first++;
    const struct hr_loop_sample *leader = NULL;
    HR_EACH(row, profile, loop_addresses) {
        size_t stream = (size_t)row->stream;
        if (stream - first >= MOST_STREAMS || stream >= profile->loop_streams.count ||
            (size_t)row->sample >= profile->loop_samples.count ||
            streams[stream].offset != loop->offset ||
            streams[stream].module != loop->function->module)
            continue;
        const struct hr_loop_sample *sample = &profile->loop_samples.rows[row->sample];
        leader = leader ? leader : sample;
        if (sample->rank != leader->rank || sample->thread != leader->thread)
            break;
        add_sighting(&seen[stream - first], row, sample, vector_bytes);
    }
    return first;
}

/* By how many bytes one stream is ahead of another, if it always is by the same; else NaN. */
static double lead_of(const struct seen *ahead, const struct seen *behind) {
    double lead = ahead->low - behind->low;
    bool is_fixed = ahead->count >= LEAST_FOR_A_SPAN && ahead->count == behind->count &&
                    ahead->step == behind->step && ahead->high - behind->high == lead;
    return !is_fixed ? NAN : ahead->step < 0 ? -lead : lead;
}

/* Looks at the streams that are ahead of one that is loaded. */
static void add_leaders(const struct hr_loop *loop, const struct hr_loop_stream *streams,
                        const struct seen *seen, size_t own, int vector_bits,
                        const struct hr_thread_share *share, struct hr_loop_layout *layout) {
    double nearest = INFINITY, step = fabs(seen[own].step);
    for (size_t other = 0; other < MOST_STREAMS; other++) {
        double lead = lead_of(&seen[other], &seen[own]);
        if (!(lead > 0))
            continue;
        nearest = fmin(nearest, lead);
        layout->reads_own_stores |= streams[other].stores && lead < vector_bits / 8.0;
    }
    if (!(nearest < (seen[own].high - seen[own].low) / 4 && step > 0))
        return;
    double passed_bytes = nearest * (loop->observed.streams + 1); /* Meanwhile. */
    struct hr_working_set set = {passed_bytes, passed_bytes * loop->observed.threads,
                                 loop->observed.threads};
    layout->trailing_s += fmin(step, streams[own].line_bytes) * hr_locality_of(set, share).byte_s;
}

struct hr_loop_layout hr_loop_layout_of(const struct hr_profile *profile,
                                        const struct hr_loop *loop, int vector_bits,
                                        const struct hr_thread_share *share) {
    struct hr_loop_layout layout = {0};
    if (!loop->observed.streams)
        return layout;
    struct seen seen[MOST_STREAMS] = {{0}};
    size_t first = see_streams(profile, loop, (uint64_t)MAX(vector_bits / 8, 1), seen);
    double small_bytes = fmin(RESIDENT_IN_FOOTPRINT * loop->observed.least_footprint_bytes,
                              RESIDENT_IN_CACHE * share->capacity_bytes[HR_IN_L2]);
    for (size_t i = 0; i < MOST_STREAMS; i++) {
        if (!seen[i].count)
            continue;
        const struct hr_loop_stream *stream = &profile->loop_streams.rows[first + i];
        int passes = (stream->loads != 0) + (stream->stores != 0);
        layout.passes += passes;
        layout.unaligned_passes +=
            passes * (double)seen[i].unaligned_starts / MAX(seen[i].starts, 1);
        if (seen[i].count < LEAST_FOR_A_SPAN || seen[i].high - seen[i].low >= small_bytes)
            continue;
        layout.resident_streams++;
        layout.written_resident_streams += stream->stores != 0;
        layout.resident_bytes += fmin(fabs(seen[i].step), stream->line_bytes);
    }
    for (size_t i = 0; i < MOST_STREAMS; i++)
        if (seen[i].count && profile->loop_streams.rows[first + i].loads)
            add_leaders(loop, profile->loop_streams.rows + first, seen, i, vector_bits, share,
                        &layout);
    if (!(layout.resident_bytes < loop->observed.new_bytes_per_iteration))
        layout.resident_bytes = layout.resident_streams = layout.written_resident_streams = 0;
    return layout;
}
