/* Estimates the memory that a loop touches from where its streams were seen. */
#include "postproc/analysis/loops/observed/track.h"
#include "postproc/util/spans.h"

#include <stdlib.h>

/* Before a pattern among addresses is more than chance. */
enum { FEWEST_FOR_A_PATTERN = 8 };

/* Pieces are compared in pairs, so only so many. */
enum { MOST_JOINED = 256 };

/* One stream's sightings in one span. Their sources are its positions. */
struct group {
    const struct hr_track *track;
    int stream;
    const struct hr_sighting *sightings;
    size_t count;
};

static size_t sample_of(const struct group *group, size_t sighting) {
    return (size_t)((const struct hr_position *)group->sightings[sighting].source -
                    hr_positions_of(group->track, group->stream));
}

static int compare_numbers(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Where the samples found a stream heading. It owns `sorted`. */
struct ends {
    double *sorted;
    size_t count;
    double most_left;
};

static struct ends list_ends(const struct hr_track *track, int stream) {
    struct ends ends = {.sorted = g_new(double, track->count)};
    for (size_t i = 0; i < track->count; i++) {
        ends.sorted[ends.count] = hr_end_of(track, stream, i);
        ends.count += !isnan(ends.sorted[ends.count]);
        ends.most_left = fmax(ends.most_left, (double)track->samples[i].left);
    }
    qsort(ends.sorted, ends.count, sizeof *ends.sorted, compare_numbers);
    return ends;
}

static size_t count_below(const struct ends *ends, double address) {
    size_t low = 0, high = ends->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ends->sorted[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Iterations before the sample's. Where the code does not tell, the most that were seen left on
 * the way to the same end fall short of the start by about one part in their number. */
static double iterations_done(const struct hr_loop_sample *sample, const struct ends *ends,
                              double end) {
    if (sample->left < 1)
        return 0;
    if (sample->trips >= sample->left)
        return (double)(sample->trips - sample->left);
    double alike = (double)(count_below(ends, end + 1) - count_below(ends, end));
    double left = (double)sample->left, longest = ends->most_left * (1 + 1 / (double)ends->count);
    return floor(fmin((left - 1) / fmax(alike, 1), longest - left));
}

/* The stretch that the loop was passing through. */
static struct hr_sighting sighting_of(const struct hr_track *track, int stream, size_t sample,
                                      const struct ends *ends) {
    const struct hr_position *at = &hr_positions_of(track, stream)[sample];
    double end = hr_end_of(track, stream, sample); /* fmin and fmax pass over NaN. */
    double start = at->address - iterations_done(&track->samples[sample], ends, end) * at->step;
    double width = fmin(fabs(at->step), track->streams[stream].line_bytes);
    return (struct hr_sighting){fmin(start, end), fmax(start, end) + width, 1.0 / HR_BURST, at};
}

/* A long step skips lines, but an outer loop may fill them in, as when it walks columns. */
static void find_phases(const struct group *group, double step, struct hr_piece *piece) {
    g_autofree double *phases = g_new(double, group->count);
    for (size_t i = 0; i < group->count; i++)
        phases[i] = fmod(((const struct hr_position *)group->sightings[i].source)->address, step);
    qsort(phases, group->count, sizeof *phases, compare_numbers);
    double widest = phases[0] + step - phases[group->count - 1];
    piece->phase = phases[0];
    for (size_t i = 1; i < group->count; i++)
        if (phases[i] - phases[i - 1] > widest) {
            widest = phases[i] - phases[i - 1];
            piece->phase = phases[i];
        }
    double count = (double)group->count;
    double covered = (step - widest) * (count + 1) / fmax(count - 1, 1);
    bool is_chance = widest * count < (log(count) + 4) * step && count >= FEWEST_FOR_A_PATTERN;
    piece->pitch = step;
    piece->width =
        is_chance ? step : fmin(step, covered + group->track->streams[group->stream].line_bytes);
    piece->density = piece->width / step;
}

/* A loop that was unrolled along a long step, or that takes several rows at once, has several
 * streams in one range, each on lines of its own. */
static void join_phases(struct hr_piece *pieces, size_t count) {
    g_autoptr(GArray) arcs = g_array_new(FALSE, FALSE, sizeof(struct hr_piece));
    for (struct hr_piece *own = pieces; count <= MOST_JOINED && own < pieces + count; own++) {
        g_array_set_size(arcs, 0);
        for (const struct hr_piece *other = pieces; own->pitch > 0 && other < pieces + count;
             other++) {
            double shared = fmin(own->high, other->high) - fmax(own->low, other->low);
            if (other->pitch != own->pitch || 2 * shared < own->high - own->low)
                continue;
            double end = other->phase + other->width;
            struct hr_piece parts[] = {{other->phase, fmin(end, own->pitch), .density = 1},
                                       {0, fmax(0, end - own->pitch), .density = 1}};
            g_array_append_vals(arcs, parts, G_N_ELEMENTS(parts));
        }
        if (arcs->len)
            own->density = hr_bytes_of((struct hr_piece *)arcs->data, arcs->len) / own->pitch;
    }
}

static double common_divisor(double a, double b) {
    while (b > 0) {
        double rest = fmod(a, b);
        a = b;
        b = rest;
    }
    return a;
}

/* Iterations in a row. Samples favour long rows, as in a triangle, so where lengths differ each
 * sample weighs as the addresses do that are nearest to it. */
static double mean_row(const struct group *group, const struct hr_loop_sample *const *samples) {
    double by_time = hr_trip_count(samples, group->count), longest = 0, sum = 0, range = 0;
    for (size_t i = 0; i < group->count; i++) {
        double nearest = group->sightings[MIN(i + 1, group->count - 1)].low -
                         group->sightings[i ? i - 1 : 0].low;
        double trips = (double)samples[i]->trips, left = (double)samples[i]->left;
        sum += nearest * (trips > 0 ? trips : 2 * left - 1);
        range += nearest;
        longest = fmax(longest, fmax(trips, left));
    }
    return by_time < 0.9 * longest && range > 0 ? sum / range : by_time;
}

/* Rows that end at regular distances may be parts of longer ones, or a thread's chunks. */
static void find_rows(const struct group *group, double step, struct hr_piece *piece) {
    piece->density = 1;
    g_autofree const struct hr_loop_sample **samples =
        g_new(const struct hr_loop_sample *, group->count);
    g_autofree double *ends = g_new(double, group->count);
    for (size_t i = 0; i < group->count; i++) {
        samples[i] = &group->track->samples[sample_of(group, i)];
        ends[i] = hr_end_of(group->track, group->stream, sample_of(group, i));
        if (isnan(ends[i]))
            return;
    }
    qsort(ends, group->count, sizeof *ends, compare_numbers);
    double pitch = 0, rows = 1;
    for (size_t i = 1; i < group->count; i++) {
        pitch = common_divisor(pitch, ends[i] - ends[i - 1]);
        rows += ends[i] != ends[i - 1];
    }
    double row_bytes = mean_row(group, samples) * fabs(step);
    if (fmod(pitch, HR_LINE_BYTES) != 0 || fmod(row_bytes, HR_LINE_BYTES) != 0)
        row_bytes +=
            HR_LINE_BYTES - fmin(fabs(step), HR_LINE_BYTES); /* Lines that are partly used. */
    if (rows < FEWEST_FOR_A_PATTERN || !(row_bytes < pitch))
        return;
    piece->pitch = pitch;
    piece->phase = fmod(ends[0] - (step > 0 ? row_bytes : 0), pitch);
    piece->width = row_bytes;
    piece->density = row_bytes / pitch;
}

static struct hr_piece piece_of(const struct group *group, const struct hr_span *span) {
    const struct hr_position *middle = group->sightings[group->count / 2].source;
    struct hr_piece piece = {span->low, span->high, .stream = group->stream};
    if (fabs(middle->step) > group->track->streams[group->stream].line_bytes)
        find_phases(group, fabs(middle->step), &piece);
    else
        find_rows(group, middle->step, &piece);
    return piece;
}

/* The samples from a group's first to its last. */
struct lifetime {
    size_t first, last;
};

static struct lifetime lifetime_of(const struct group *group) {
    struct lifetime life = {SIZE_MAX, 0};
    for (size_t i = 0; i < group->count; i++) {
        life.first = MIN(life.first, sample_of(group, i));
        life.last = MAX(life.last, sample_of(group, i));
    }
    return life;
}

/* Whether the stream went back and forth in that time, rather than once through. */
static bool turns_often(const struct group *group, struct lifetime life) {
    const struct hr_position *at = hr_positions_of(group->track, group->stream);
    int rises = 0, falls = 0;
    for (size_t i = life.first; i < life.last; i++) {
        rises += at[i + 1].address > at[i].address;
        falls += at[i + 1].address < at[i].address;
    }
    return MIN(rises, falls) >= 2;
}

/* A buffer that is allocated again may move. Its other places were in use only before or after the
 * one with most samples, and never compete with it for a cache. */
static bool is_other_place(const struct group *group, const struct hr_span *span,
                           const struct group *usual, const struct hr_span *usual_span) {
    const struct hr_track *track = group->track;
    struct lifetime life = lifetime_of(group), usual_life = lifetime_of(usual);
    return usual->count >= FEWEST_FOR_A_PATTERN &&
           track->samples->thread == track->samples[track->count - 1].thread &&
           (life.last < usual_life.first || life.first > usual_life.last) &&
           span->high - span->low <= 2 * (usual_span->high - usual_span->low) &&
           turns_often(usual, usual_life);
}

/* A loop that made for the same end whenever it was seen needs few samples to show its array. */
static bool always_ends_alike(const struct hr_track *track, int stream) {
    enum { FEWEST_BURSTS = 4 };
    int bursts = 1;
    for (size_t i = 1; i < track->count; i++) {
        const struct hr_loop_sample *sample = &track->samples[i];
        if (sample->trips < 1 || sample->trips != sample[-1].trips ||
            hr_end_of(track, stream, i) != hr_end_of(track, stream, 0))
            return false;
        bursts += sample->sequence / HR_BURST != sample[-1].sequence / HR_BURST;
    }
    return bursts >= FEWEST_BURSTS;
}

static const char *add_stepping(const struct hr_track *track, int stream, GArray *pieces) {
    g_autofree struct hr_sighting *sightings = g_new(struct hr_sighting, track->count);
    g_autofree struct hr_span *spans = g_new(struct hr_span, track->count);
    size_t count = 0, alone = 0;
    struct ends ends = list_ends(track, stream);
    for (size_t i = 0; i < track->count; i++)
        if (!isnan(hr_positions_of(track, stream)[i].address))
            sightings[count++] = sighting_of(track, stream, i, &ends);
    g_free(ends.sorted);
    size_t span_count = hr_find_spans(sightings, count, spans);
    const struct hr_span *usual_span = spans;
    for (const struct hr_span *span = spans; span < spans + span_count; span++)
        usual_span = span->count > usual_span->count ? span : usual_span;
    for (const struct hr_span *span = spans; span < spans + span_count; span++) {
        struct group group = {track, stream, sightings + span->first, span->count};
        struct group usual = {track, stream, sightings + usual_span->first, usual_span->count};
        struct hr_piece piece = piece_of(&group, span);
        if (!is_other_place(&group, span, &usual, usual_span))
            g_array_append_val(pieces, piece);
        alone += span->count <= 2 ? span->count : 0;
    }
    if (count < HR_ENOUGH_SAMPLES && !always_ends_alike(track, stream))
        return track->count < HR_ENOUGH_SAMPLES
                   ? HR_TOO_FEW_SAMPLES
                   : "The loop loads some of its pointers from memory that samples do not keep.";
    /* Places that were seen once or twice stand for about as many that were never seen. */
    return 5 * alone > count ? "The loop's data lies in too many separate places." : NULL;
}

static const char *add_scattered(const struct hr_profile *profile, const struct hr_track *track,
                                 int stream, GArray *pieces) {
    guint before = pieces->len;
    const struct hr_loop_sample *first = track->samples, *last = first + track->count - 1;
    HR_EACH(range, profile, loop_ranges)
        if (range->stream == &track->streams[stream] - profile->loop_streams.rows &&
            range->rank == first->rank && range->thread >= first->thread &&
            range->thread <= last->thread && range->low < range->high) {
            struct hr_piece piece = {(double)range->low, (double)range->high, 1, .stream = stream};
            g_array_append_val(pieces, piece);
        }
    if (pieces->len > before)
        return NULL;
    return track->count < HR_ENOUGH_SAMPLES
               ? HR_TOO_FEW_SAMPLES
               : "Some of the loop's addresses come from its data, and too few samples show them.";
}

const char *hr_find_pieces(const struct hr_profile *profile, const struct hr_track *track,
                           GArray *pieces) {
    const char *missing = NULL;
    for (int stream = 0; stream < track->stream_count; stream++) {
        const char *reason = track->streams[stream].scattered
                                 ? add_scattered(profile, track, stream, pieces)
                                 : add_stepping(track, stream, pieces);
        missing = missing ? missing : reason;
    }
    join_phases((struct hr_piece *)pieces->data, pieces->len);
    return missing;
}

/* The narrowest range that holds a third of a stream's sightings; infinite if they are few. */
static double busiest_range(const struct hr_track *track, int stream) {
    g_autofree double *addresses = g_new(double, track->count);
    size_t count = 0;
    for (size_t i = 0; i < track->count; i++) {
        addresses[count] = hr_positions_of(track, stream)[i].address;
        count += !isnan(addresses[count]);
    }
    qsort(addresses, count, sizeof *addresses, compare_numbers);
    double narrowest = INFINITY;
    for (size_t i = count / 3; count / 3 >= FEWEST_FOR_A_PATTERN && i < count; i++)
        narrowest = fmin(narrowest, addresses[i] - addresses[i - count / 3]);
    return narrowest;
}

bool hr_mixes_sizes(const struct hr_track *track, const GArray *pieces) {
    enum { TINY_ONE_IN = 64, PAGE_BYTES = 4096 };
    g_autofree double *bytes = g_new0(double, track->stream_count);
    for (guint i = 0; i < pieces->len; i++) {
        const struct hr_piece *piece = &g_array_index(pieces, struct hr_piece, i);
        bytes[piece->stream] += hr_bytes_of(piece, 1);
    }
    double mixed = 0, even = 0;
    for (int stream = 0; stream < track->stream_count; stream++) {
        bool is_mixed = (busiest_range(track, stream) + PAGE_BYTES) * TINY_ONE_IN < bytes[stream];
        *(is_mixed ? &mixed : &even) += bytes[stream];
    }
    return mixed > even;
}

double hr_stepping_bytes(const struct hr_track *track, const GArray *pieces) {
    g_autoptr(GArray) stepping = g_array_new(FALSE, FALSE, sizeof(struct hr_piece));
    for (guint i = 0; i < pieces->len; i++)
        if (!track->streams[g_array_index(pieces, struct hr_piece, i).stream].scattered)
            g_array_append_val(stepping, g_array_index(pieces, struct hr_piece, i));
    return hr_bytes_of((const struct hr_piece *)stepping->data, stepping->len);
}

/* Where pieces overlap, the densest counts. */
double hr_bytes_of(const struct hr_piece *pieces, size_t count) {
    if (count == 0)
        return 0;
    g_autofree double *edges = g_new(double, 2 * count);
    g_autofree double *densities = g_new0(double, 2 * count);
    for (size_t i = 0; i < count; i++) {
        edges[2 * i] = pieces[i].low;
        edges[2 * i + 1] = pieces[i].high;
    }
    qsort(edges, 2 * count, sizeof *edges, compare_numbers);
    for (const struct hr_piece *piece = pieces; piece < pieces + count; piece++) {
        const double *edge = bsearch(&piece->low, edges, 2 * count, sizeof *edges, compare_numbers);
        for (; edge && *edge < piece->high; edge++)
            densities[edge - edges] = fmax(densities[edge - edges], piece->density);
    }
    double bytes = 0;
    for (size_t i = 1; i < 2 * count; i++)
        bytes += densities[i - 1] * (edges[i] - edges[i - 1]);
    return bytes;
}
