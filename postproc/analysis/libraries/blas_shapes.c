/* The innermost loop of a plain routine runs down one column of each of two matrices. If samples
 * keep finding it in the same few columns of either, that matrix has no more than those. */
#include "postproc/analysis/libraries/blas_shapes.h"

#include <math.h>

/* Fewer samples of a thread cannot show that a matrix is wide. */
enum { FEWEST_SAMPLES = 16, FEWEST_PAIRS = 4 };
/* The runtime keeps no more of a thread, or of a run. */
enum { MOST_SAMPLES = 1024, MOST_IN_RUN = 8 * MOST_SAMPLES, MOST_STREAMS = 4 };
/* A column with less than this share of another's samples belongs to another call. */
static const double ALIKE = 1.0 / 3;

/* The column that a sample was in, or the rest of it. NaN, which overlaps nothing, if unknown. */
struct stretch {
    double low, high;
};

/* One thread in one loop. */
struct visit {
    const struct hr_loop_sample *samples;
    size_t count;
    struct stretch stretches[MOST_STREAMS][MOST_SAMPLES];
};

static bool overlap(struct stretch a, struct stretch b) { return a.low < b.high && b.low < a.high; }

/* Calls that each fill another column look like one wide product, unless they outlast the period of
 * the sampler. Then the column changes only with the call. Infinite where that does not show. */
static double columns_in_a_call(const struct visit *visit, const struct stretch *stretches) {
    int calls = 0, changes = 0, stays = 0;
    for (size_t i = 1; i < visit->count; i++) {
        if ((uint64_t)visit->samples[i].sequence - (uint64_t)visit->samples[i - 1].sequence != 1 ||
            isnan(stretches[i].low + stretches[i - 1].low))
            continue;
        if (visit->samples[i].moved_on)
            calls++;
        else if (overlap(stretches[i], stretches[i - 1]))
            stays++;
        else
            changes++;
    }
    /* Otherwise columns pass unseen between samples. */
    bool is_slow = stays >= FEWEST_PAIRS && stays > changes;
    return is_slow && calls >= FEWEST_PAIRS ? 1 + (double)changes / calls : INFINITY;
}

/* Lowers each sample's `columns` to the number that this stream shows. */
static void count_columns(const struct visit *visit, const struct stretch *stretches,
                          double *columns) {
    int in_same[MOST_SAMPLES] = {0}, known = 0;
    for (size_t i = 0; i < visit->count; i++) {
        for (size_t other = 0; !isnan(stretches[i].low) && other < visit->count; other++)
            in_same[i] += overlap(stretches[i], stretches[other]);
        known += in_same[i] > 0;
    }
    double in_a_call = columns_in_a_call(visit, stretches);
    for (size_t i = 0; known >= FEWEST_SAMPLES && i < visit->count; i++) {
        if (!in_same[i])
            continue;
        int in_alike = 0;
        for (size_t other = 0; other < visit->count; other++)
            in_alike += in_same[other] >= ALIKE * in_same[i];
        columns[i] = fmin(columns[i], fmin((double)in_alike / in_same[i], in_a_call));
    }
}

static enum hr_blas_width width_of(double columns) {
    static const double least[] = {
        [HR_BLAS_NARROW] = 2.5, [HR_BLAS_MODERATE] = 5.5, [HR_BLAS_WIDE] = 11.5};
    enum hr_blas_width width = HR_BLAS_WIDE;
    while (columns < least[width])
        width--;
    return width;
}

static void add_widths(const struct visit *visit, struct hr_blas_routine *routine) {
    double columns[MOST_SAMPLES];
    for (size_t i = 0; i < visit->count; i++)
        columns[i] = INFINITY;
    for (size_t stream = 0; stream < MOST_STREAMS; stream++)
        count_columns(visit, visit->stretches[stream], columns);
    for (size_t i = 0; i < visit->count; i++) {
        int seen = 0;
        for (size_t stream = 0; stream < MOST_STREAMS; stream++)
            seen += !isnan(visit->stretches[stream][i].low);
        /* With one matrix unseen, that may be the thin one. */
        if (seen >= 2 && isfinite(columns[i]))
            routine->widths[width_of(columns[i])]++;
    }
}

static struct stretch stretch_at(const struct hr_loop_address *at,
                                 const struct hr_loop_sample *sample) {
    double step = (double)at->step_bytes, end = (double)at->address + (double)sample->left * step;
    double start = end - (double)MAX(sample->trips, sample->left) * step;
    return step > 0 ? (struct stretch){start, end} : (struct stretch){end - step, start - step};
}

/* Takes `count` samples from `first`, and moves `address` past their rows of /loop_addresses. */
static void read_visit(const struct hr_profile *profile, size_t first, size_t count,
                       size_t *address, struct visit *visit) {
    visit->samples = &profile->loop_samples.rows[first];
    visit->count = MIN(count, MOST_SAMPLES);
    for (size_t stream = 0; stream < MOST_STREAMS; stream++)
        for (size_t i = 0; i < visit->count; i++)
            visit->stretches[stream][i] = (struct stretch){NAN, NAN};
    for (; *address < profile->loop_addresses.count; ++*address) {
        const struct hr_loop_address *at = &profile->loop_addresses.rows[*address];
        if (at->sample < (int64_t)first)
            continue;
        size_t i = (size_t)at->sample - first;
        if (i >= visit->count)
            break;
        /* A loop's streams have adjacent numbers. */
        if (visit->samples[i].left > 0 && at->step_bytes)
            visit->stretches[(unsigned)at->stream % MOST_STREAMS][i] =
                stretch_at(at, &visit->samples[i]);
    }
}

static struct hr_blas_routine *routine_of(const struct hr_profile *profile,
                                          const struct hr_loop_sample *sample,
                                          struct hr_blas_routine *routines) {
    HR_EACH(function, profile, functions) {
        struct hr_blas_routine *routine = &routines[function - profile->functions.rows];
        if (routine->level == 3 && function->module == sample->module &&
            sample->offset - function->offset < (uint64_t)function->size_bytes)
            return routine;
    }
    return NULL;
}

static bool in_same_visit(const struct hr_loop_sample *a, const struct hr_loop_sample *b) {
    return a->module == b->module && a->offset == b->offset && a->rank == b->rank &&
           a->thread == b->thread;
}

void hr_find_blas_widths(const struct hr_profile *profile, struct hr_blas_routine *routines) {
    const struct hr_loop_sample *samples = profile->loop_samples.rows;
    g_autofree struct visit *visit = g_new(struct visit, 1);
    size_t address = 0, total = MIN(profile->loop_samples.count, MOST_IN_RUN);
    for (size_t first = 0, end = 1; first < total; end++) {
        if (end < total && in_same_visit(&samples[first], &samples[end]))
            continue;
        struct hr_blas_routine *routine =
            end - first >= FEWEST_SAMPLES ? routine_of(profile, &samples[first], routines) : NULL;
        if (routine) {
            read_visit(profile, first, end - first, &address, visit);
            add_widths(visit, routine);
        }
        first = end;
    }
}
