#include "pmpi/calls/call_paths.h"

/* So that a site that is seldom called has exact paths. */
enum { CALLS_ALL_UNWOUND = 8 };

/* One path has had nearly all of the site's time. After another it takes eight times as long for
 * this to hold again, so that the spacing does not follow the program's phases. */
static bool keeps_to_one_path(const struct hr_site *site) {
    enum { FEWEST_POINTS = 32, MOST_PART_BEFORE = 8 };
    return site->same_path_points >= FEWEST_POINTS &&
           site->same_path_since <= site->path_ticks / MOST_PART_BEFORE;
}

/* The points thin out as the total grows: from about 0.1 ms apart to about 6 ms. */
static int64_t mean_spacing(const struct hr_site *site) {
    enum { LEAST_TICKS = 1 << 18, MOST_TICKS = 1 << 24, PARTS_OF_TOTAL = 512, WITH_ONE_PATH = 8 };
    int64_t spacing = LEAST_TICKS + site->ticks / PARTS_OF_TOTAL;
    return hr_min(keeps_to_one_path(site) ? WITH_ONE_PATH * spacing : spacing, MOST_TICKS);
}

static void book_until(struct hr_site *site, const void *frame_address, int64_t point) {
    uint64_t path = hr_book_mpi_path(&site->place, frame_address, point - site->path_ticks);
    /* Without room, the next point stands for this time too. */
    if (!path)
        return;
    if (path != site->last_path) {
        site->last_path = path;
        site->same_path_points = 0;
        site->same_path_since = site->path_ticks;
    }
    site->same_path_points++;
    site->path_ticks = point;
}

void hr_sample_call_path(struct hr_site *site, const void *frame_address) {
    enum { RANDOM_BITS = 16 };
    int64_t spacing = mean_spacing(site), last_point = site->ticks;
    if (site->calls > CALLS_ALL_UNWOUND)
        last_point -= (site->ticks - site->next_path_at) % spacing;
    book_until(site, frame_address, last_point);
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
