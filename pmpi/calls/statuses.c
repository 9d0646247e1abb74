#include "pmpi/calls/statuses.h"

#include "pmpi/calls/loose_ends.h"

bool hr_reads_statuses;

void hr_statuses_start(void) {
#ifdef HR_STATUS_BYTES
    enum { BYTES = 123456789 };
    int is_cancelled = false;
    PMPI_Test_cancelled(&(MPI_Status){.HR_STATUS_IS_UNUSUAL = 1}, &is_cancelled);
    HR_STORE(hr_reads_statuses,
             is_cancelled && hr_ask_for_bytes(&(MPI_Status){.HR_STATUS_BYTES = BYTES}) == BYTES);
#endif
}

int64_t hr_ask_for_bytes(const MPI_Status *status) {
    int few = 0, is_cancelled = false;
    if (HR_UNLIKELY(HR_LOAD(hr_has_cancelled)))
        PMPI_Test_cancelled(status, &is_cancelled);
    if (is_cancelled)
        return 0;
    PMPI_Get_count(status, MPI_BYTE, &few);
    if (few >= 0)
        return few;
    /* The slower function counts beyond an int. */
    MPI_Count many = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &many);
    return hr_max(many, 0);
}
