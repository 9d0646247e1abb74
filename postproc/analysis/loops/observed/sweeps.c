/* Measures how fast a loop's streams advance, from samples that follow one another. */
#include "postproc/analysis/loops/observed/track.h"
#include "postproc/util/series.h"

enum {
    FEWEST_PAIRS = 5,
    FEWEST_IN_ONE_PASS = 24,
    FEWEST_FOR_A_SHARE = 30,
    /* Data that is used over and over and is no larger than this stays in a core's own cache. */
    SMALL_BYTES = 256 << 10,
};

/* More than any core does. */
static const double MOST_HZ = 6.5e9, MOST_INSTRUCTIONS_A_CYCLE = 8, MOST_MEMORY_BYTES_PER_S = 60e9;

static const double SAME_SPEED = 0.25;

static const char SHORT_SWEEPS[] =
    "The loop returns to its data within about one period of the sampler, or in no steady order.";

/* Two samples of a thread with none between them. */
struct pair {
    double speed; /* Of the stream's address, with its sign. */
    double time_s, step;
    bool moved_on, has_same_end;
};

/* What one stream does. */
struct sweep {
    const char *unknown;
    double bytes, step; /* Its footprint, and the new cache lines of an iteration. */
    double bytes_per_s, iterations_per_s;
    double lap_s; /* What its steady advance, true or not, takes to cover its range; or NaN. */
    int array;    /* The first stream that covers much the same addresses. */
};

static double speed_between(const struct hr_track *track, int stream, size_t from, size_t to) {
    const struct hr_position *at = hr_positions_of(track, stream);
    double time_s = track->samples[to].cpu_s - track->samples[from].cpu_s;
    return time_s > 0 ? (at[to].address - at[from].address) / time_s : NAN;
}

static GArray *list_pairs(const struct hr_track *track, int stream) {
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct pair));
    for (size_t i = 1; i < track->count; i++) {
        const struct hr_loop_sample *sample = &track->samples[i];
        struct pair pair = {speed_between(track, stream, i - 1, i),
                            sample->cpu_s - sample[-1].cpu_s,
                            hr_positions_of(track, stream)[i].step, sample->moved_on,
                            hr_end_of(track, stream, i) == hr_end_of(track, stream, i - 1)};
        if (sample->sequence - 1 == sample[-1].sequence && isfinite(pair.speed))
            g_array_append_val(pairs, pair);
    }
    return pairs;
}

/* The pairs that move at about the median speed. */
struct advance {
    double median, considered;
    double steady, distance, time_s, iterations;
    double same_end, restarts;     /* Steady pairs in one run of the loop, or perhaps in two. */
    double back, unexplained_back; /* Of all pairs; the second with no sign of a new sweep. */
    double wrapped; /* Pairs that kept the speed, if they passed the end and began again. */
};

static struct advance find_advance(const GArray *list, double span, bool with_moved_on) {
    const struct pair *pairs = (const struct pair *)list->data;
    g_autofree double *speeds = g_new(double, list->len + 1);
    size_t count = 0;
    for (guint i = 0; i < list->len; i++)
        if (with_moved_on || !pairs[i].moved_on)
            speeds[count++] = pairs[i].speed;
    struct advance advance = {.median = count ? hr_median(speeds, count) : 0,
                              .considered = (double)count};
    for (guint i = 0; advance.median != 0 && i < list->len; i++) {
        const struct pair *pair = &pairs[i];
        double ratio = pair->speed / advance.median;
        advance.back += ratio < 0;
        advance.unexplained_back += ratio < 0 && !pair->moved_on;
        advance.wrapped +=
            with_moved_on && ratio < 0 &&
            fabs(ratio + span / pair->time_s / fabs(advance.median) - 1) < SAME_SPEED;
        if (ratio < 0.5 || ratio > 2 || (pair->moved_on && !with_moved_on))
            continue;
        advance.steady++;
        advance.time_s += pair->time_s;
        advance.distance += fabs(pair->speed) * pair->time_s;
        advance.iterations += pair->speed / pair->step * pair->time_s;
        advance.same_end += pair->has_same_end;
        advance.restarts += pair->has_same_end && pair->moved_on;
    }
    return advance;
}

static bool is_steady(const struct advance *advance, double share) {
    return advance->steady >= FEWEST_PAIRS &&
           advance->steady + advance->wrapped >= share * advance->considered;
}

static bool makes_one_pass(const struct hr_track *track, int stream, double direction) {
    const struct hr_position *at = hr_positions_of(track, stream);
    for (size_t i = 1; i < track->count; i++)
        if (!((at[i].address - at[i - 1].address) * direction > 0))
            return false;
    return track->count >= FEWEST_IN_ONE_PASS;
}

/* A sweep that takes a little less than a period of the sampler seems to advance steadily too. So
 * this asks for proof: that the program shows its new sweeps, and showed none between these pairs;
 * or that no core could sweep so fast; or that the data was swept only once. */
static bool find_true_advance(const struct hr_track *track, int stream, const GArray *pairs,
                              double span, double quickest_sweep_s, struct advance *advance) {
    *advance = find_advance(pairs, span, false);
    if (is_steady(advance, 0.8) && advance->unexplained_back <= 0.2 * advance->back)
        return true;
    *advance = find_advance(pairs, span, true);
    /* The slowest sweep that would look the same. It may run either way. */
    double period_s = advance->time_s / advance->steady;
    double laps = advance->distance / advance->steady / span;
    double alias_s = period_s / (advance->iterations > 0 ? 1 + laps : 1 - fmin(laps, 0.5));
    return is_steady(advance, 0.7) &&
           (quickest_sweep_s > alias_s ||
            (advance->restarts == 0 && makes_one_pass(track, stream, advance->median)));
}

/* The loop's share of the time of a sweep that an outer loop drives, which may do other work too.
 * It is how often a sample between two of the sweep's fell in the loop. NaN if too few tell. */
static double share_of_sweep(const struct hr_track *track, int stream, double speed) {
    double between = 0, inside = 0;
    for (size_t from = 0; from < track->count; from++)
        for (size_t to = from + 1; to < MIN(track->count, from + HR_BURST); to++) {
            int64_t first = track->samples[from].sequence, last = track->samples[to].sequence;
            if (first / HR_BURST == last / HR_BURST && last > first &&
                fabs(speed_between(track, stream, from, to) / speed - 1) < SAME_SPEED) {
                between += (double)(last - first - 1);
                inside += (double)(to - from - 1);
            }
        }
    if (between == 0)
        return 1;
    return inside >= FEWEST_FOR_A_SHARE || inside >= 0.8 * between ? inside / between : NAN;
}

/* The share of one run of the loop that is not spent in its inner loops and callees. */
static double own_share(const struct hr_track *track, int stream, double speed,
                        const struct hr_loop *loop) {
    if (loop->body.calls)
        return share_of_sweep(track, stream, speed);
    return hr_loop_is_innermost(loop) ? 1 : loop->coverage / loop->inclusive_coverage;
}

/* The piece of a stream that is largest; all zeros if it has none. */
static struct hr_piece main_piece(const GArray *pieces, int stream) {
    struct hr_piece largest = {0};
    for (guint i = 0; i < pieces->len; i++) {
        const struct hr_piece *piece = &g_array_index(pieces, struct hr_piece, i);
        if (piece->stream == stream && hr_bytes_of(piece, 1) > hr_bytes_of(&largest, 1))
            largest = *piece;
    }
    return largest;
}

static double usual_step(const struct hr_track *track, int stream) {
    g_autofree double *steps = g_new(double, track->count);
    size_t count = 0;
    for (size_t i = 0; i < track->count; i++)
        if (!isnan(hr_positions_of(track, stream)[i].address))
            steps[count++] = fabs(hr_positions_of(track, stream)[i].step);
    return count ? hr_median(steps, count) : NAN;
}

/* What is the same for all streams of a loop. */
struct whole {
    double bytes;
    double least_fetching_s; /* For the part of them that no cache holds. */
};

static struct sweep measure_stream(const struct hr_track *track, const GArray *pieces, int stream,
                                   const struct hr_loop *loop, struct whole whole) {
    struct hr_piece piece = main_piece(pieces, stream);
    double step = usual_step(track, stream), line_bytes = track->streams[stream].line_bytes;
    struct sweep sweep = {.unknown = SHORT_SWEEPS,
                          .bytes = piece.density > 0 ? hr_bytes_of(&piece, 1) : NAN,
                          .step = step > line_bytes ? line_bytes : step,
                          .iterations_per_s = NAN,
                          .lap_s = NAN,
                          .array = stream};
    if (piece.width > 0) /* With the streams that an unrolled loop has beside it. */
        sweep.step *= piece.density * piece.pitch / piece.width;
    g_autoptr(GArray) pairs = list_pairs(track, stream);
    double cycles =
        sweep.bytes / sweep.step * fmax(1, loop->body.instructions / MOST_INSTRUCTIONS_A_CYCLE);
    struct advance advance;
    if (pairs->len < FEWEST_PAIRS)
        sweep.unknown = "Too few samples in a row fell in the loop.";
    double span = piece.high - piece.low;
    /* A small array may be swept many times while the large ones are fetched once. */
    bool is_large = 2 * sweep.bytes * track->stream_count > whole.bytes;
    double quickest_s = fmax(cycles / MOST_HZ, is_large ? whole.least_fetching_s : 0);
    bool is_true = find_true_advance(track, stream, pairs, span, quickest_s, &advance);
    if (is_steady(&advance, 0.7))
        sweep.lap_s = span / fabs(advance.median);
    if (!is_true) {
        if (is_steady(&advance, 0.7))
            sweep.unknown = "The loop's addresses advance steadily, but it may have swept all its "
                            "data between two samples.";
        return sweep;
    }
    if (advance.same_end >= 0.8 * advance.steady && advance.iterations > 0) {
        sweep.iterations_per_s =
            advance.iterations / advance.time_s / own_share(track, stream, advance.median, loop);
        sweep.bytes_per_s = sweep.iterations_per_s * sweep.step;
    } else {
        sweep.bytes_per_s = advance.distance / advance.time_s * piece.density /
                            share_of_sweep(track, stream, advance.median);
    }
    sweep.unknown = sweep.bytes_per_s > 0 ? NULL : "The loop takes short turns with other code.";
    return sweep;
}

/* Streams are in one array if they keep closer to each other than a small part of its size. */
static bool share_array(const struct hr_track *track, const struct sweep *sweeps, int a, int b) {
    double near = 0, both = 0, reach = fmin(sweeps[a].bytes, sweeps[b].bytes) / 4;
    for (size_t i = 0; i < track->count; i++) {
        double distance =
            fabs(hr_positions_of(track, a)[i].address - hr_positions_of(track, b)[i].address);
        both += !isnan(distance);
        near += distance < reach;
    }
    return 2 * near > both;
}

/* Adds the array that a stream is the first of. */
static void add_array(const struct hr_track *track, const struct sweep *sweeps, int first,
                      struct hr_loop_observed *observed) {
    bool loads = false, stores = false;
    for (int stream = first; stream < track->stream_count; stream++) {
        loads |= sweeps[stream].array == first && track->streams[stream].loads;
        stores |= sweeps[stream].array == first && track->streams[stream].stores;
    }
    observed->streams++;
    observed->written_streams += stores;
    observed->new_bytes_per_iteration += sweeps[first].step;
    observed->longest_sweep_s = fmax(observed->longest_sweep_s, sweeps[first].lap_s);
    if (sweeps[first].unknown)
        return;
    observed->bytes_per_s += sweeps[first].bytes_per_s;
    observed->read_bytes_per_s += loads ? sweeps[first].bytes_per_s : 0;
    observed->written_bytes_per_s += stores ? sweeps[first].bytes_per_s : 0;
    if (isnan(observed->iterations_per_s))
        observed->iterations_per_s = sweeps[first].iterations_per_s;
}

/* Why the streams that advance are not the whole story, or NULL. */
static const char *find_gap(const struct hr_track *track, const struct sweep *sweeps) {
    double swept = 0, repeated = 0, scattered = 0;
    const char *reason = NULL;
    for (int stream = 0; stream < track->stream_count; stream++) {
        const struct sweep *sweep = &sweeps[stream];
        if (track->streams[stream].scattered) {
            scattered += sweep->bytes;
        } else if (sweep->array == stream) {
            *(sweep->unknown ? &repeated : &swept) += sweep->bytes;
            reason = reason ? reason : sweep->unknown;
        }
    }
    if (isnan(repeated))
        return "The loop loads some of its pointers from memory that samples do not keep.";
    if (reason && (swept == 0 || repeated > SMALL_BYTES))
        return reason;
    return swept > 0 && scattered <= fmax(SMALL_BYTES, swept / 4)
               ? NULL
               : "Much of the loop's data may be at addresses that follow no fixed step.";
}

/* Whether one run of the loop goes over much of what its streams ever do, so it has no tiles. */
static bool runs_over_all(const struct hr_track *track, const GArray *pieces,
                          const struct hr_loop_observed *observed) {
    g_autofree const struct hr_loop_sample **samples =
        g_new(const struct hr_loop_sample *, track->count);
    for (size_t i = 0; i < track->count; i++)
        samples[i] = &track->samples[i];
    enum { MOST_RUNS = 5 }; /* It may be called on several arrays in turn. */
    double bytes = hr_stepping_bytes(track, pieces);
    return bytes > 0 &&
           MOST_RUNS * hr_trip_count(samples, track->count) * observed->new_bytes_per_iteration >
               bytes;
}

void hr_measure_sweeps(const struct hr_track *track, const GArray *pieces, double l3_bytes,
                       const struct hr_loop *loop, struct hr_loop_observed *observed) {
    struct whole whole = {.bytes = hr_stepping_bytes(track, pieces)};
    whole.least_fetching_s = (whole.bytes - l3_bytes) / MOST_MEMORY_BYTES_PER_S;
    g_autofree struct sweep *sweeps = g_new(struct sweep, track->stream_count);
    for (int stream = 0; stream < track->stream_count; stream++) {
        sweeps[stream] = measure_stream(track, pieces, stream, loop, whole);
        for (int other = stream - 1; other >= 0; other--)
            if (share_array(track, sweeps, other, stream))
                sweeps[stream].array = sweeps[other].array;
    }
    observed->bytes_per_s = observed->read_bytes_per_s = observed->written_bytes_per_s = 0;
    observed->new_bytes_per_iteration = 0;
    for (int stream = 0; stream < track->stream_count; stream++)
        if (!track->streams[stream].scattered && sweeps[stream].array == stream)
            add_array(track, sweeps, stream, observed);
    observed->no_rate = find_gap(track, sweeps);
    observed->sweeps_are_short = observed->no_rate == SHORT_SWEEPS ||
                                 (observed->no_rate && runs_over_all(track, pieces, observed));
    if (observed->no_rate)
        observed->bytes_per_s = observed->read_bytes_per_s = observed->written_bytes_per_s = NAN;
}
