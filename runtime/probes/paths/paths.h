/* Time by call path. Those who take paths only fill ring buffers; our own thread empties them into
 * the rank's tree. */
#ifndef HR_PATHS_H
#define HR_PATHS_H

#include "runtime/probes/paths/ring.h"
#include "runtime/threads/probe.h"

extern struct hr_probe hr_paths_probe;

/* The ring for a thread's signal handler, and the one for our own thread. */
struct hr_path_ring *hr_sample_paths(const struct hr_slot *slot);
struct hr_path_ring *hr_own_paths(void);

/* Books ticks of the calling thread's MPI call to the path of the wrapper's caller. Returns a hash
 * of that path, or 0 if there is no room just now. */
HR_EXPORT uint64_t hr_book_mpi_path(const struct hr_place *site, const void *frame_address,
                                    int64_t ticks);

#endif
