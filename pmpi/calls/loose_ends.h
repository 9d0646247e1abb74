/* What the program may still have under way in MPI when it calls MPI_Finalize. A message of ours
 * could match one of those, so the ranks compare these before they write the profile together. */
#ifndef HR_PMPI_LOOSE_ENDS_H
#define HR_PMPI_LOOSE_ENDS_H

#include "runtime/api.h"

#include <mpi.h>

/* The collective operations of any kind that this process has begun on MPI_COMM_WORLD, with those
 * in pauses and in callbacks. Ranks that have made the same calls agree on it. */
extern __attribute__((visibility("hidden"))) uint64_t hr_begun_on_world;

HR_INLINE void hr_begin_collective(MPI_Comm comm) {
    if (!HR_UNLIKELY(comm != MPI_COMM_WORLD))
        HR_BUMP(hr_begun_on_world, 1);
}

/* After successful calls of these names. */
void hr_note_set_attr(MPI_Comm comm, int key, const void *caller);
void hr_note_delete_attr(MPI_Comm comm, int key);
void hr_note_cancel(void);

/* Set before the first call of MPI_Cancel. Until then no status needs asking whether it was. */
extern __attribute__((visibility("hidden"))) bool hr_has_cancelled;

/* Whether MPI_Finalize will call back into the program, through an attribute of MPI_COMM_SELF. The
 * program may then still use MPI, in that callback or in a thread that it waits for. */
bool hr_finalize_calls_program(void);

/* Messages sent less messages received. Over all ranks this sums to 0, unless a message was never
 * received, or was not counted at both ends. */
int64_t hr_message_balance(void);

#endif
