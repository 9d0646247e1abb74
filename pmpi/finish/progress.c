#include "pmpi/finish/progress.h"

#include <mpi.h>
#include <stddef.h>

static int query(void *state, MPI_Status *status) {
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int release(void *state) {
    (void)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete) {
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

/* Testing an unfinished request drives progress. A generalised request sends nothing. */
void hr_let_mpi_progress(void) {
    MPI_Request request;
    int done;
    if (PMPI_Grequest_start(query, release, cancel, NULL, &request) != MPI_SUCCESS)
        return;
    PMPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    PMPI_Grequest_complete(request);
    PMPI_Request_free(&request);
}
