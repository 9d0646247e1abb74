/* One thread's states in each parallel region. */
#ifndef HR_OMP_REGIONS_H
#define HR_OMP_REGIONS_H

#include "runtime/api.h"

struct hr_region_row {
    struct hr_place place;
    int64_t starts, wall;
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

void hr_region_count_start(struct hr_region_row *row, int64_t fork_time, int64_t join_time);

/* For struct hr_probe. */
void hr_regions_reset(int64_t now);
void hr_regions_collect(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                        struct hr_thread *thread);

#endif
