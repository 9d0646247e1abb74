/* MPI-IO by file. Such calls are slow, so all threads share one small table of open files. */
#ifndef HR_PMPI_FILE_HANDLES_H
#define HR_PMPI_FILE_HANDLES_H

#include "pmpi/calls/call.h"

/* For a call that has succeeded. A file is not the network, so none of its time is transfer. */
void hr_file_access(struct hr_call *call, MPI_File file, int64_t written, int64_t read,
                    bool has_data);

void hr_file_opened(struct hr_call *call, const char *name, MPI_File file);
void hr_file_deleted(struct hr_call *call, const char *name);

/* Before MPI_File_close, which clears the handle, and after it. */
void hr_file_closes(const MPI_File *file);
void hr_file_closed(struct hr_call *call);

#endif
