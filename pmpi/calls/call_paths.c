#include "pmpi/calls/call_paths.h"

/* So that a site that is seldom called has exact paths. */
enum { CALLS_ALL_UNWOUND = 8 };

/* The points thin out as the total grows: from about 0.1 ms apart to about 6 ms. */
static int64_t mean_spacing(const struct hr_site *site) {
    enum { LEAST_TICKS = 1 << 18, MOST_TICKS = 1 << 24, PARTS_OF_TOTAL = 512 };
    return hr_min(LEAST_TICKS + site->ticks / PARTS_OF_TOTAL, MOST_TICKS);
}

void hr_sample_call_path(struct hr_site *site, const void *frame_address) {
    enum { RANDOM_BITS = 16 };
    int64_t spacing = mean_spacing(site), last_point = site->ticks;
    if (site->calls > CALLS_ALL_UNWOUND)
        last_point -= (site->ticks - site->next_path_at) % spacing;
    /* Without room, the next point stands for this time too. */
    if (hr_book_mpi_path(&site->place, frame_address, last_point - site->path_ticks))
        site->path_ticks = last_point;
    HR_STORE(hr_self->polls.untimed_left, HR_INTERRUPTED);
    int64_t random = (int64_t)hr_spread((uint64_t)site->ticks, RANDOM_BITS);
    site->next_path_at = last_point + spacing / 2 + (spacing * random >> RANDOM_BITS);
    /* A point that is already passed belongs to this call, not to the next. */
    if (site->next_path_at <= site->ticks)
        site->next_path_at = last_point + spacing;
    if (site->calls < CALLS_ALL_UNWOUND)
        site->next_path_at = site->ticks;
}

void hr_mark_final_call(const void *frame_address) {
    struct hr_record *self = hr_this_thread();
    if (self->state == HR_MPI)
        return;
    struct hr_mpi_thread *mpi = self->mpi ? self->mpi : hr_mpi_tables_of(self);
    if (mpi)
        hr_book_mpi_path(&hr_site_of(mpi, HR_Finalize, frame_address)->place, frame_address, 1);
}
