/* The size of a received message. Asking MPI takes longer than all else that lies between the
 * message's arrival and the return to the program, so the status is read where its fields are
 * known. */
#ifndef HR_PMPI_STATUSES_H
#define HR_PMPI_STATUSES_H

#include "runtime/api.h"

#include <mpi.h>

/* The fields that hold the bytes, and what is not 0 if those are not the whole story. */
#if defined(OPEN_MPI) && !defined(MPI_ABI_VERSION)
#define HR_STATUS_BYTES _ucount
#define HR_STATUS_IS_UNUSUAL _cancelled
#elif defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 30100000 && !defined(MPI_ABI_VERSION)
#define HR_STATUS_BYTES count_lo
#define HR_STATUS_IS_UNUSUAL count_hi_and_cancelled
#endif

/* Those fields are MPI's own, so they are used only once a trial has shown what they mean. */
extern __attribute__((visibility("hidden"))) bool hr_reads_statuses;
void hr_statuses_start(void);

int64_t hr_ask_for_bytes(const MPI_Status *status);

/* For the status of a receive. The buffer may be far larger than the message. */
HR_INLINE int64_t hr_bytes_in_status(const MPI_Status *status) {
#ifdef HR_STATUS_BYTES
    int64_t bytes = (int64_t)status->HR_STATUS_BYTES;
    if (!HR_UNLIKELY(!HR_LOAD(hr_reads_statuses) || status->HR_STATUS_IS_UNUSUAL || bytes < 0))
        return bytes;
#endif
    return hr_ask_for_bytes(status);
}

#endif
