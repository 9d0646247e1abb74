#include "runtime/probes/registers/pool.h"

#include "runtime/base/memory.h"

enum { MOST_SAMPLES = 1024, CAPACITY = 4096, LOT_BITS = 32 };

static struct hr_register_sample *samples;
static size_t count, sample_count; /* A sample takes one row or more. */
static uint32_t highest_lot = UINT32_MAX;

/* Multiples of the golden ratio spread evenly in time, and fall in step with no period. */
static uint64_t lot_of(int lane, int64_t sequence) {
    return hr_spread((uint64_t)sequence / HR_BURST + ((uint64_t)lane << LOT_BITS), LOT_BITS);
}

bool hr_pool_wants(int lane, int64_t sequence) {
    return lot_of(lane, sequence) <= HR_LOAD(highest_lot);
}

/* A thread that is seldom in the program's own code might never fill the pool. */
static bool insists(int lane, int64_t sequence) {
    const uint64_t all_lots = (uint64_t)(2 * MOST_SAMPLES) << LOT_BITS;
    return hr_pool_wants(lane, sequence) &&
           lot_of(lane, sequence) <= all_lots / ((uint64_t)sequence / HR_BURST * HR_BURST + 1);
}

int hr_pool_skip(int lane, int64_t *sequence, int most) {
    int skipped = 0;
    while (skipped < most && !insists(lane, *sequence + skipped))
        skipped++;
    /* A gap within a burst would say that the thread was in other code meanwhile. */
    if (skipped)
        *sequence = hr_max(*sequence + skipped, (*sequence + HR_BURST - 1) / HR_BURST * HR_BURST);
    return skipped;
}

/* Whether it would begin a sample after the first `rows`. */
static bool begins_sample(const struct hr_register_sample *row, size_t rows) {
    return rows == 0 || samples[rows - 1].thread != row->thread ||
           samples[rows - 1].sequence != row->sequence;
}

static void append_if_wanted(const struct hr_register_sample *row) {
    if (!hr_pool_wants(row->thread, row->sequence))
        return;
    sample_count += begins_sample(row, count);
    samples[count++] = *row;
}

static void thin_out(void) {
    HR_STORE(highest_lot, highest_lot / 8 * 7);
    size_t before = count;
    count = sample_count = 0;
    for (size_t i = 0; i < before; i++)
        append_if_wanted(&samples[i]);
}

void hr_pool_add(const struct hr_register_sample *sample) {
    if (!samples && !(samples = hr_allocate(CAPACITY * sizeof *samples)))
        return;
    while (count == CAPACITY || sample_count + begins_sample(sample, count) > MOST_SAMPLES)
        thin_out();
    append_if_wanted(sample);
}

void hr_pool_clear(void) {
    count = sample_count = 0;
    HR_STORE(highest_lot, UINT32_MAX);
}

void hr_pool_collect(int lane, const struct hr_thread *thread, struct hr_profile *profile) {
    for (size_t i = 0; i < count; i++) {
        struct hr_register_sample *row =
            samples[i].thread == lane ? HR_ADD(profile, registers) : NULL;
        if (row) {
            *row = samples[i];
            row->rank = thread->rank;
            row->thread = thread->thread;
        }
    }
}
