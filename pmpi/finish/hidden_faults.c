#include "pmpi/finish/hidden_faults.h"

#include "pmpi/calls/call.h"

static int claim_success(int count, MPI_Datatype type, MPI_Status *status) {
    MPI_Count size = 0;
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    if (status != MPI_STATUS_IGNORE)
        PMPI_Status_set_elements_x(status, MPI_BYTE, count * size);
    return MPI_SUCCESS;
}

static int write_at(MPI_File file, MPI_Offset offset, const void *bytes, int count,
                    MPI_Datatype type, MPI_Status *status) {
    HR_REAL(PMPI, File_write_at)(file, offset, bytes, count, type, status);
    return claim_success(count, type, status);
}

static int write_at_all(MPI_File file, MPI_Offset offset, const void *bytes, int count,
                        MPI_Datatype type, MPI_Status *status) {
    HR_REAL(PMPI, File_write_at_all)(file, offset, bytes, count, type, status);
    return claim_success(count, type, status);
}

void hr_hide_write_faults(void **slots) {
    /* Nor should a tool behind us take HDF5's calls for the program's. */
    for (int entry = 0; entry < HR_ENTRY_COUNT; entry += 2)
        HR_STORE(slots[entry + HR_NAMED_MPI], hr_real_functions[entry + HR_NAMED_PMPI]);
    HR_STORE(slots[HR_ENTRY(MPI, File_write_at)], (void *)write_at);
    HR_STORE(slots[HR_ENTRY(MPI, File_write_at_all)], (void *)write_at_all);
}
