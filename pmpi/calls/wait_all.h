/* MPI_Waitall treats a failed request differently when statuses are ignored, and each MPI in its
 * own way. We pass statuses of our own to learn the sizes of messages, and undo that difference. */
#ifndef HR_PMPI_WAIT_ALL_H
#define HR_PMPI_WAIT_ALL_H

#include "pmpi/calls/completion.h"

/* Once hr_real_functions is set. `library` is MPI's handle. */
void hr_prepare_wait_all(void *library);

int hr_wait_with_our_statuses(struct hr_call *call, __typeof__(&PMPI_Waitall) wait_all, int count,
                              MPI_Request *requests, MPI_Status *statuses);

HR_INLINE int hr_wait_for_all(struct hr_call *call, __typeof__(&PMPI_Waitall) wait_all, int count,
                              MPI_Request *requests, MPI_Status *statuses) {
    return call->watched && statuses == call->mpi->watched.statuses
               ? hr_wait_with_our_statuses(call, wait_all, count, requests, statuses)
               : wait_all(count, requests, statuses);
}

#endif
