#include "pmpi/calls/overlap.h"

int hr_mpi_callers;

void hr_book_overlap(struct hr_site *site, int64_t end, int64_t duration) {
    static struct { _Alignas(HR_CACHE_LINE) int64_t end; } latest;
    int64_t previous_end = __atomic_exchange_n(&latest.end, end, __ATOMIC_RELAXED);
    HR_BUMP(site->overlap_ticks, hr_clamp(previous_end - (end - duration), 0, duration));
}
