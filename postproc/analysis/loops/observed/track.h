/* The steps of hr_observe_loops, and what they hand to each other. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_OBSERVED_TRACK_H
#define HR_POSTPROC_ANALYSIS_LOOPS_OBSERVED_TRACK_H

#include "postproc/analysis/loops/analysis.h"

/* With fewer samples than this, a span or a mean may be off by more than a tenth. */
enum { HR_ENOUGH_SAMPLES = 12, HR_LINE_BYTES = 64 };

#define HR_TOO_FEW_SAMPLES "Too few of the loop's samples were kept with their registers."

/* Where a stream stood at a sample. The address is NaN if the sample does not show it. */
struct hr_position {
    double address, step;
};

/* The samples of one thread or rank in one loop. It owns its positions. */
struct hr_track {
    const struct hr_loop_sample *samples;
    size_t count;
    const struct hr_loop_stream *streams;
    int stream_count;
    struct hr_position *positions; /* Stream by stream, then sample by sample. */
};

static inline const struct hr_position *hr_positions_of(const struct hr_track *track, int stream) {
    return track->positions + (size_t)stream * track->count;
}

/* Where the loop will leave a stream; NaN if unknown. */
static inline double hr_end_of(const struct hr_track *track, int stream, size_t sample) {
    const struct hr_position *at = &hr_positions_of(track, stream)[sample];
    int64_t left = track->samples[sample].left;
    return left > 0 ? at->address + (double)(left - 1) * at->step : NAN;
}

/* A range of addresses, of whose cache lines a stream touches a share. */
struct hr_piece {
    double low, high, density;
    int stream;
    /* With a long step or parts of rows, it touches `width` bytes from `phase` on in every `pitch`;
     * else all are 0. The density is then that of all the streams with this pitch in the range. */
    double pitch, phase, width;
};

/* Appends the pieces of all streams. Returns why some are missing, or NULL. */
const char *hr_find_pieces(const struct hr_profile *profile, const struct hr_track *track,
                           GArray *pieces);

/* Whether much of the loop's time goes to a tiny part of its pieces, as when one routine is called
 * on small and on large arrays. No one size then says where its data lies. */
bool hr_mixes_sizes(const struct hr_track *track, const GArray *pieces);

/* What pieces touch together. */
double hr_bytes_of(const struct hr_piece *pieces, size_t count);

/* The same for those of the streams with a fixed step. */
double hr_stepping_bytes(const struct hr_track *track, const GArray *pieces);

/* Sets the streams and the rates of one thread. */
void hr_measure_sweeps(const struct hr_track *track, const GArray *pieces, double l3_bytes,
                       const struct hr_loop *loop, struct hr_loop_observed *observed);

/* The trip count, weighted by time. NaN if too few of the samples tell. */
double hr_trip_count(const struct hr_loop_sample *const *samples, size_t count);

/* Sets `threads` and `node_ranks` of each loop. */
void hr_count_sharers(const struct hr_run_model *run, const struct hr_function_study *functions,
                      struct hr_loop_study *studies, size_t count);

#endif
