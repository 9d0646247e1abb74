#include "pmpi/calls/sites.h"

#include "pmpi/calls/overlap.h"

_Static_assert((int)HR_MOST_SITES <= HR_OVERFLOW_CELLS, "every site needs a cell to overflow into");
_Static_assert(HR_MOST_SITES * sizeof(struct hr_site) < 1 << (64 - HR_KEY_SITE), "keys must fit");

struct hr_mpi_thread *hr_mpi_tables_of(struct hr_record *self) {
    struct hr_mpi_thread *mpi = self->listed ? hr_allocate(sizeof *mpi) : NULL;
    if (!mpi || !hr_places_create(&mpi->sites, sizeof(struct hr_site), HR_SITE_BITS,
                                  HR_MPI_FUNCTION_COUNT)) {
        hr_deallocate(mpi, sizeof *mpi);
        hr_note(HR_NOTE_EXPLAINS, "mpi",
                "Some MPI calls were timed but not counted, because memory ran out.");
        return NULL;
    }
    mpi->other_peers = (struct hr_peer){.key = 1};
    __atomic_add_fetch(&hr_mpi_callers, 1, __ATOMIC_RELAXED);
    HR_PUBLISH(self->mpi, mpi);
    return mpi;
}

struct hr_site *hr_site_beyond_bindings(struct hr_mpi_thread *mpi, struct hr_site *site,
                                        const void *frame_address) {
    enum { MAX_FRAMES = 4, COMPILED_READINGS = 6, PYTHON_READINGS = 42 };
    struct hr_frame frame = hr_caller_frame(frame_address);
    for (int depth = 0; depth < MAX_FRAMES && hr_may_be_in_binding(site); depth++) {
        /* The unwind table is read once for each site. After that a step is two loads. */
        if (!site->examined) {
            site->binding_frame = hr_frame_rule_at(frame.pc);
            site->is_in_python_binding = hr_is_in_python_binding(frame.pc);
        }
        site->examined = true;
        if (site->is_in_python_binding) {
            uintptr_t line = hr_python_call_site();
            site = line ? hr_place_at(&mpi->sites, line, site->place.kind) : site;
            site->binding_readings = PYTHON_READINGS;
            break;
        }
        if (site->place.category != HR_CATEGORY_MPI || !hr_can_step_by(site->binding_frame))
            break;
        hr_frame_step(&frame, site->binding_frame);
        site = hr_place_at(&mpi->sites, frame.pc, site->place.kind);
        site->binding_readings = COMPILED_READINGS;
    }
    return site;
}

struct hr_peer *hr_peer_row(struct hr_mpi_thread *mpi, int world_rank) {
    if (world_rank < 0)
        return &mpi->other_peers;
    int32_t key = world_rank + 2;
    size_t at = hr_spread((uint64_t)key, HR_PEER_BITS + 1);
    while (mpi->peer_index[at] && mpi->peers[mpi->peer_index[at] - 1].key != key)
        at = (at + 1) % HR_LENGTH(mpi->peer_index);
    if (!mpi->peer_index[at]) {
        if (mpi->peer_count == HR_LENGTH(mpi->peers))
            return &mpi->other_peers;
        mpi->peers[mpi->peer_count] = (struct hr_peer){.key = key};
        HR_PUBLISH(mpi->peer_count, mpi->peer_count + 1);
        mpi->peer_index[at] = (uint16_t)mpi->peer_count;
    }
    return &mpi->peers[mpi->peer_index[at] - 1];
}
