#include "runtime/process/snapshot_room.h"

#include "runtime/format/heap.h"

#include <sys/mman.h>

static size_t capacity_for(size_t rows) { return rows ? rows + rows / 4 + 2 : 0; }

static size_t bytes_for(const struct hr_snapshot_room *room, int table) {
    size_t bytes = capacity_for(room->rows[table]) * hr_schema[table].row_size;
    return bytes ? (bytes / HR_HEAP_HEADER_BYTES + 2) * HR_HEAP_HEADER_BYTES : 0;
}

void hr_lend_room(struct hr_snapshot_room *room, struct hr_profile *snapshot) {
    room->bytes = 0;
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        room->bytes += bytes_for(room, table);
    /* One call for all pages is much quicker than a fault for each. */
    room->memory = mmap(NULL, room->bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    char *next = room->memory;
    for (int table = 0; room->memory != MAP_FAILED && table < HR_TABLE_COUNT; table++) {
        size_t bytes = bytes_for(room, table);
        if (bytes)
            snapshot->tables[table] = (struct hr_rows){.rows = hr_heap_borrow(next, bytes),
                                                       .capacity = capacity_for(room->rows[table])};
        next += bytes;
    }
}

void hr_take_room_back(struct hr_snapshot_room *room, struct hr_profile *snapshot) {
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        room->rows[table] = snapshot->tables[table].count;
    hr_profile_free(snapshot);
    if (room->memory != MAP_FAILED)
        munmap(room->memory, room->bytes);
}
