/* Which file a system call works on. Nothing here asks a file system, which could block. */
#ifndef HR_FILES_H
#define HR_FILES_H

#include "runtime/base/arch/kernel_entries.h"
#include "runtime/probes/system/file_table.h"
#include "runtime/threads/probe.h"

/* Fills /files. It comes after the probe of paths, whose rows refer to that table. */
extern struct hr_probe hr_files_probe;

/* These two are safe in a signal handler that blocks all signals. */

/* The row for a call that some thread of this process is in, or has just left; or HR_NO_FILE_ROW.
 */
int hr_file_of_call(const struct hr_kernel_call *call);

/* Books a sample's time by the size of its request, if the call has one. */
void hr_book_request(int row, const struct hr_kernel_call *call, int64_t nanoseconds);

/* The row for a name as the program gave it. */
HR_EXPORT int hr_file_named(const char *name);

#endif
