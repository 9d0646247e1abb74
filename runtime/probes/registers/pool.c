#include "runtime/probes/registers/pool.h"

#include "runtime/base/memory.h"

enum { CAPACITY = 1024, LOT_BITS = 32 };

static struct hr_register_sample *samples;
static size_t count;
static uint32_t highest_lot = UINT32_MAX;

/* Multiples of the golden ratio spread evenly in time, and fall in step with no period. */
bool hr_pool_wants(int lane, int64_t sequence) {
    uint64_t burst = (uint64_t)sequence / HR_BURST + ((uint64_t)lane << LOT_BITS);
    return hr_spread(burst, LOT_BITS) <= HR_LOAD(highest_lot);
}

static void thin_out(void) {
    HR_STORE(highest_lot, highest_lot / 8 * 7);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (hr_pool_wants(samples[i].thread, samples[i].sequence))
            samples[kept++] = samples[i];
    count = kept;
}

void hr_pool_add(const struct hr_register_sample *sample) {
    if (!samples && !(samples = hr_allocate(CAPACITY * sizeof *samples)))
        return;
    while (count == CAPACITY)
        thin_out();
    if (hr_pool_wants(sample->thread, sample->sequence))
        samples[count++] = *sample;
}

void hr_pool_clear(void) {
    count = 0;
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
