/* Sorts the rows of /loop_samples by loop and thread, has each thread measured, and sums up. */
#include "postproc/analysis/loops/observed/track.h"

#include <stddef.h>
#include <stdlib.h>

/* The runtime and the resolver keep less. Of a profile that has more, the rest is passed over. */
enum { MAX_RANK_SAMPLES = 1024, MAX_SAMPLES = 8 * MAX_RANK_SAMPLES, MAX_STREAMS = 65 };

/* One thread in one loop. */
struct visit {
    struct hr_loop *loop;
    const struct hr_loop_sample *samples;
    size_t count;
    GArray *pieces;
    double sweeps; /* Over its data, up to a factor that all loops share; NaN if unknown. */
    struct hr_loop_observed observed;
};

static bool in_same_loop(const struct hr_loop_sample *a, const struct hr_loop_sample *b) {
    return a->module == b->module && a->offset == b->offset;
}

static bool in_same_thread(const struct visit *a, const struct visit *b) {
    return a->samples->rank == b->samples->rank && a->samples->thread == b->samples->thread;
}

static void find_streams(const struct hr_profile *profile, struct hr_track *track) {
    HR_EACH(stream, profile, loop_streams) {
        bool is_own =
            stream->module == track->samples->module && stream->offset == track->samples->offset;
        if (track->streams && (!is_own || track->stream_count == MAX_STREAMS))
            break;
        if (is_own && track->stream_count++ == 0)
            track->streams = stream;
    }
}

static const struct hr_loop_address *first_address(const struct hr_profile *profile,
                                                   ptrdiff_t sample) {
    size_t low = 0, high = profile->loop_addresses.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (profile->loop_addresses.rows[middle].sample < sample)
            low = middle + 1;
        else
            high = middle;
    }
    return low < profile->loop_addresses.count ? &profile->loop_addresses.rows[low] : NULL;
}

static struct hr_track make_track(const struct hr_profile *profile,
                                  const struct hr_loop_sample *samples, size_t count) {
    struct hr_track track = {.samples = samples, .count = MIN(count, MAX_RANK_SAMPLES)};
    find_streams(profile, &track);
    size_t size = track.count * (size_t)track.stream_count;
    track.positions = g_new(struct hr_position, size + 1);
    for (size_t i = 0; i < size; i++)
        track.positions[i] = (struct hr_position){NAN, NAN};
    ptrdiff_t first = samples - profile->loop_samples.rows;
    for (const struct hr_loop_address *row = size ? first_address(profile, first) : NULL;
         row && row < profile->loop_addresses.rows + profile->loop_addresses.count; row++) {
        size_t sample = (size_t)(row->sample - first);
        size_t stream = (size_t)(row->stream - (track.streams - profile->loop_streams.rows));
        if (sample >= track.count)
            break;
        if (stream < (size_t)track.stream_count)
            track.positions[stream * track.count + sample] =
                (struct hr_position){(double)row->address, (double)row->step_bytes};
    }
    return track;
}

static double bytes_in(const GArray *pieces) {
    return hr_bytes_of((const struct hr_piece *)pieces->data, pieces->len);
}

/* What a rank had in memory at most. Pages that were only read may all be the one page of zeros. */
static double most_bytes(const struct hr_profile *profile, int32_t rank) {
    HR_EACH(row, profile, ranks)
        if (row->rank == rank && row->peak_memory_bytes > 0)
            return (double)row->peak_memory_bytes;
    return INFINITY;
}

/* From a loop's time, and a rough cost of an iteration in its instructions or its new data. */
static double count_sweeps(const struct hr_track *track, const struct visit *visit) {
    static const double INSTRUCTIONS_A_CYCLE = 3, BYTES_A_CYCLE = 8;
    double step = visit->observed.new_bytes_per_iteration;
    double cycles =
        fmax(visit->loop->body.instructions / INSTRUCTIONS_A_CYCLE, step / BYTES_A_CYCLE);
    double iterations = hr_stepping_bytes(track, visit->pieces) / step;
    return iterations > 0 ? (double)visit->count / (iterations * cycles) : NAN;
}

static double largest_l3_bytes(const struct hr_profile *profile) {
    double bytes = 0;
    HR_EACH(machine, profile, machines)
        bytes = fmax(bytes, (double)machine->l3_bytes);
    return bytes > 0 ? bytes : INFINITY;
}

static void measure_thread(const struct hr_profile *profile, struct visit *visit) {
    struct hr_track track = make_track(profile, visit->samples, visit->count);
    struct hr_loop_observed *observed = &visit->observed;
    *observed =
        hr_loop_unobserved("No address in the loop changes from one iteration to the next.");
    visit->pieces = g_array_new(FALSE, FALSE, sizeof(struct hr_piece));
    for (int stream = 0; stream < track.stream_count; stream++)
        observed->has_indirect |= track.streams[stream].scattered != 0;
    if (track.stream_count) {
        observed->no_footprint = hr_find_pieces(profile, &track, visit->pieces);
        hr_measure_sweeps(&track, visit->pieces, largest_l3_bytes(profile), visit->loop, observed);
        observed->scattered_bytes =
            bytes_in(visit->pieces) - hr_stepping_bytes(&track, visit->pieces);
    }
    if (bytes_in(visit->pieces) > 1.1 * most_bytes(profile, visit->samples->rank)) {
        observed->no_footprint = "The loop's addresses span more than the memory that was in use.";
        g_array_set_size(visit->pieces, 0);
    }
    visit->sweeps = count_sweeps(&track, visit);
    if (hr_mixes_sizes(&track, visit->pieces))
        *observed = hr_loop_unobserved("The loop spends much of its time on a small part of its "
                                       "data, as when it is called on arrays of many sizes.");
    else
        observed->least_footprint_bytes = bytes_in(visit->pieces);
    if (!observed->no_footprint)
        observed->thread_footprint_bytes = observed->least_footprint_bytes;
    g_free(track.positions);
}

/* Whether each loop has a sample between two of the other's. */
static bool take_turns(const struct visit *a, const struct visit *b) {
    int turns = 0;
    bool was_a = false;
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool is_a =
            j == b->count || (i < a->count && a->samples[i].sequence < b->samples[j].sequence);
        turns += i + j > 0 && is_a != was_a;
        was_a = is_a;
        *(is_a ? &i : &j) += 1;
    }
    return turns >= 3;
}

/* A loop that sweeps far less often than this one comes between few of its sweeps. */
static double interleaved_bytes(const struct visit *own, const GArray *visits) {
    static const double FAR_LESS = 0.2;
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct hr_piece));
    for (guint i = 0; i < visits->len; i++) {
        const struct visit *other = &g_array_index(visits, struct visit, i);
        if (other == own || (in_same_thread(own, other) && take_turns(own, other) &&
                             !(other->sweeps < FAR_LESS * own->sweeps)))
            g_array_append_vals(pieces, other->pieces->data, other->pieces->len);
    }
    return bytes_in(pieces);
}

/* Takes the visits of one rank. Each thread that was not watched adds what the watched ones did. */
static double rank_footprint(const struct hr_profile *profile, const struct visit *visits,
                             size_t count) {
    double known = 0, each = 0;
    size_t samples = 0;
    for (const struct visit *visit = visits; visit < visits + count; visit++) {
        samples += visit->count;
        known += !visit->observed.no_footprint;
        each += visit->observed.no_footprint ? 0 : visit->observed.thread_footprint_bytes;
    }
    double threads = visits->loop->observed.threads;
    if (known == 0 || (count == 1 && threads > 1))
        return NAN;
    each /= known;
    if (count == 1)
        return each;
    struct hr_track track = make_track(profile, visits->samples, samples);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct hr_piece));
    hr_find_pieces(profile, &track, pieces);
    g_free(track.positions);
    double watched = (double)count, together = fmin(bytes_in(pieces), watched * each);
    double added = fmax(0, together - each) / (watched - 1);
    return fmin(together + fmax(0, threads - watched) * added,
                fmax(together, most_bytes(profile, visits->samples->rank)));
}

/* The median of a field over the visits that know it. Each weighs as its samples do, so where ranks
 * have unlike sizes this is the value of one that matters. */
#define MEDIAN(field) median_at(visits, count, offsetof(struct hr_loop_observed, field))

struct weighted {
    double value, weight;
};

static int compare_values(const void *left, const void *right) {
    const struct weighted *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static double median_at(const struct visit *visits, size_t count, size_t offset) {
    g_autofree struct weighted *values = g_new(struct weighted, count);
    size_t known = 0;
    double rest = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(&values[known].value, (const char *)&visits[i].observed + offset, sizeof(double));
        if (!isnan(values[known].value))
            rest += values[known++].weight = (double)visits[i].count;
    }
    qsort(values, known, sizeof *values, compare_values);
    for (size_t i = 0; i < known; i++) {
        rest -= 2 * values[i].weight;
        if (rest < 0)
            return values[i].value;
    }
    return NAN;
}

static void find_trip_count(const struct visit *visits, size_t count,
                            struct hr_loop_observed *observed) {
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    for (const struct visit *visit = visits; visit < visits + count; visit++)
        for (size_t i = 0; i < visit->count; i++)
            g_ptr_array_add(samples, (void *)&visit->samples[i]);
    observed->trip_count = hr_trip_count((const void *)samples->pdata, samples->len);
    observed->no_trip_count =
        !isnan(observed->trip_count) ? NULL
        : samples->len < HR_ENOUGH_SAMPLES
            ? HR_TOO_FEW_SAMPLES
            : "The loop ends on a test of its data, or on a bound that samples do not keep.";
}

/* Threads that all write the same array take its chunks as they come. Each then seems to sweep all
 * of it. */
static bool shares_out_chunks(const struct hr_loop_observed *observed) {
    return observed->threads > 1 && isnan(observed->iterations_per_s) &&
           observed->rank_footprint_bytes < 1.1 * observed->thread_footprint_bytes &&
           observed->written_bytes_per_s > 0.15 * observed->bytes_per_s;
}

/* Takes the visits of one loop. What is no number comes from the one with most samples. */
static void sum_up(const struct hr_profile *profile, struct visit *visits, size_t count) {
    const struct visit *fullest = visits;
    for (size_t first = 0, end = 1; first < count; end++) {
        fullest = visits[end - 1].count > fullest->count ? &visits[end - 1] : fullest;
        if (end < count && visits[end].samples->rank == visits[first].samples->rank)
            continue;
        visits[first].observed.rank_footprint_bytes =
            rank_footprint(profile, visits + first, end - first);
        first = end;
    }
    struct hr_loop_observed *observed = &visits->loop->observed, all = fullest->observed;
    all.threads = observed->threads;
    all.node_ranks = observed->node_ranks;
    if (!all.no_footprint) {
        all.least_footprint_bytes = all.thread_footprint_bytes = MEDIAN(thread_footprint_bytes);
        all.rank_footprint_bytes = MEDIAN(rank_footprint_bytes);
        all.no_footprint = isnan(all.rank_footprint_bytes) ? HR_TOO_FEW_SAMPLES : NULL;
    }
    all.interleaved_bytes = MEDIAN(interleaved_bytes);
    if (!all.no_rate) {
        all.bytes_per_s = MEDIAN(bytes_per_s);
        all.read_bytes_per_s = MEDIAN(read_bytes_per_s);
        all.written_bytes_per_s = MEDIAN(written_bytes_per_s);
    }
    all.iterations_per_s = MEDIAN(iterations_per_s);
    all.no_iteration_rate = isnan(all.iterations_per_s)
                                ? "Too few samples in a row fell in one run of the loop."
                                : NULL;
    if (shares_out_chunks(&all)) {
        all.bytes_per_s = all.read_bytes_per_s = all.written_bytes_per_s = NAN;
        all.no_rate =
            "Its threads take chunks as they come, so samples do not show each one's part.";
    }
    find_trip_count(visits, count, &all);
    *observed = all;
}

static struct hr_loop *loop_of(const struct hr_loop_sample *sample, struct hr_loop_study *studies,
                               size_t count) {
    for (struct hr_loop_study *study = studies; study < studies + count; study++)
        if (study->loop.offset == sample->offset && study->loop.function->module == sample->module)
            return &study->loop;
    return NULL;
}

static GArray *list_visits(const struct hr_profile *profile, struct hr_loop_study *studies,
                           size_t count) {
    GArray *visits = g_array_new(FALSE, FALSE, sizeof(struct visit));
    const struct hr_loop_sample *rows = profile->loop_samples.rows;
    size_t total = MIN(profile->loop_samples.count, MAX_SAMPLES);
    for (size_t first = 0, end = 1; first < total; end++) {
        if (end < total && in_same_loop(&rows[first], &rows[end]) &&
            rows[end].rank == rows[first].rank && rows[end].thread == rows[first].thread)
            continue;
        struct visit visit = {loop_of(&rows[first], studies, count), &rows[first],
                              .count = end - first};
        if (visit.loop) {
            measure_thread(profile, &visit);
            g_array_append_val(visits, visit);
        }
        first = end;
    }
    return visits;
}

static const char *why_unobserved(const struct hr_profile *profile) {
    HR_EACH(note, profile, notes)
        if (g_str_equal(note->topic, "loops"))
            return note->text;
    return profile->loop_samples.count ? HR_TOO_FEW_SAMPLES
                                       : "The profile has no addresses of loops: the run was too "
                                         "short, or registers were not sampled.";
}

void hr_observe_loops(const struct hr_run_model *run, const struct hr_function_study *functions,
                      struct hr_loop_study *studies, size_t count) {
    const struct hr_profile *profile = &run->profile;
    for (size_t i = 0; i < count; i++)
        studies[i].loop.observed = hr_loop_unobserved(why_unobserved(profile));
    hr_count_sharers(run, functions, studies, count);
    g_autoptr(GArray) list = list_visits(profile, studies, count);
    struct visit *visits = (struct visit *)list->data;
    for (guint i = 0; i < list->len; i++)
        visits[i].observed.interleaved_bytes = interleaved_bytes(&visits[i], list);
    for (guint first = 0, end = 1; first < list->len; end++)
        if (end == list->len ||
            visits[end].samples != visits[end - 1].samples + visits[end - 1].count ||
            visits[end].loop != visits[first].loop) {
            sum_up(profile, visits + first, end - first);
            first = end;
        }
    for (guint i = 0; i < list->len; i++)
        g_array_unref(visits[i].pieces);
}
