/* One thread's states in each parallel region. */
#ifndef HR_OMP_REGIONS_H
#define HR_OMP_REGIONS_H

#include "runtime/api.h"

struct hr_region_row {
    struct hr_place place;
    int64_t starts, wall, nested;
    int64_t looks, doubled_looks; /* Our own thread writes these. */
    int64_t ticks[HR_STATE_COUNT];
    struct hr_corrections *thread_corrections;
    struct hr_corrections corrections;
};

bool hr_regions_create(struct hr_places *regions);

HR_INLINE struct hr_region_row *hr_region_at(struct hr_places *regions, uintptr_t address,
                                             struct hr_record *self) {
    struct hr_region_row *row = hr_place_at(regions, address, 0);
    if (HR_UNLIKELY(!row->thread_corrections))
        row->thread_corrections = &self->corrections;
    return row;
}

/* `outer` is the region in which the thread started it, or NULL. */
void hr_region_count_start(struct hr_region_row *row, struct hr_region_row *outer,
                           int64_t fork_time, int64_t join_time);

/* For struct hr_probe. */
int64_t hr_regions_glance(void);
void hr_regions_reset(int64_t now);
void hr_regions_collect(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                        struct hr_thread *thread);

#endif
