#include "pmpi/calls/datatypes.h"

#include <pthread.h>
#include <string.h>

enum { SLOT_BITS = 12 };

uint64_t hr_types_freed = 1;

struct sized_type {
    MPI_Datatype type;
    int64_t size;
    bool known;
};

/* A type pushes out any other that has the same hash. */
static struct slot {
    struct sized_type live, freed;
    uint64_t freed_at; /* hr_types_freed after the last type with this hash was freed. */
} slots[1 << SLOT_BITS];

/* The only MPI call under it is a size query on a valid type, which calls no handler. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct slot *slot_of(MPI_Datatype type) {
    return &slots[hr_spread((uintptr_t)type, SLOT_BITS)];
}

static bool holds(const struct sized_type *entry, MPI_Datatype type) {
    return entry->known && entry->type == type;
}

static struct sized_type ask_mpi(MPI_Datatype type) {
    MPI_Count size = 0;
    PMPI_Type_size_x(type, &size);
    return (struct sized_type){type, hr_max(size, 0), true};
}

void hr_datatypes_start(void) {
    static bool used;
    pthread_mutex_lock(&lock);
    if (used)
        memset(slots, 0, sizeof slots);
    used = true;
    HR_BUMP(hr_types_freed, 1);
    pthread_mutex_unlock(&lock);
}

void hr_note_type(MPI_Datatype type) {
    struct sized_type entry = ask_mpi(type);
    pthread_mutex_lock(&lock);
    slot_of(type)->live = entry;
    pthread_mutex_unlock(&lock);
}

void hr_forget_type(const MPI_Datatype *type) {
    if (!type)
        return;
    struct slot *slot = slot_of(*type);
    pthread_mutex_lock(&lock);
    HR_BUMP(hr_types_freed, 1);
    slot->freed_at = hr_types_freed;
    slot->freed.known = false;
    if (holds(&slot->live, *type)) {
        slot->freed = slot->live;
        slot->live.known = false;
    }
    pthread_mutex_unlock(&lock);
}

int64_t hr_look_up_type(MPI_Datatype type, uint64_t types_freed, struct hr_cached_type *cached) {
    struct slot *slot = slot_of(type);
    pthread_mutex_lock(&lock);
    bool surely_live = slot->freed_at <= types_freed;
    if (surely_live && !holds(&slot->live, type))
        slot->live = ask_mpi(type);
    if (surely_live && cached)
        *cached = (struct hr_cached_type){type, hr_types_freed, slot->live.size};
    struct sized_type entry = !surely_live && holds(&slot->freed, type) ? slot->freed : slot->live;
    pthread_mutex_unlock(&lock);
    if (holds(&entry, type))
        return entry.size;
    hr_note(HR_NOTE_EXPLAINS, "mpi",
            "The bytes of some MPI calls are missing, because their datatype was freed "
            "before they returned.");
    return 0;
}
