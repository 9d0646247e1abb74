/* Memory for the tables of the snapshots that are taken while the program runs. Left to grow, each
 * table would be mapped, moved and unmapped, and each unmapping interrupts every core that runs one
 * of the program's threads. So they share one mapping, sized by the snapshot before. */
#ifndef HR_SNAPSHOT_ROOM_H
#define HR_SNAPSHOT_ROOM_H

#include "runtime/format/profile.h"

/* Starts as all zeros. */
struct hr_snapshot_room {
    size_t rows[HR_TABLE_COUNT]; /* Of the snapshot before. */
    void *memory;
    size_t bytes;
};

/* For an empty profile. Tables may still outgrow their room, or get none. */
void hr_lend_room(struct hr_snapshot_room *room, struct hr_profile *snapshot);

/* Frees the profile too. */
void hr_take_room_back(struct hr_snapshot_room *room, struct hr_profile *snapshot);

#endif
