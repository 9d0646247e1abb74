/* Divides a site's time among the call paths that reach it. Unwinding every call would cost more
 * than most calls do. So points are laid at random along the site's total time, and only a call
 * that holds a point is unwound: it stands for the time since the point before. */
#ifndef HR_PMPI_CALL_PATHS_H
#define HR_PMPI_CALL_PATHS_H

#include "pmpi/calls/sites.h"

/* For a call that has taken the site's `ticks` to its `next_path_at` or beyond. */
void hr_sample_call_path(struct hr_site *site, const void *frame_address);

/* For MPI_Finalize, which lies outside the window. It becomes the thread's last call, and has a
 * path but no time: reports put a rank's wait for the last rank there. */
void hr_mark_final_call(const void *frame_address);

#endif
