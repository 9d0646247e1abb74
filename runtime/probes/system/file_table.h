/* A rank's files, in bounded memory. Once there are many like names, further ones share a pattern,
 * so a row never changes what it stands for. Any thread may add to it, also in a signal handler. */
#ifndef HR_FILE_TABLE_H
#define HR_FILE_TABLE_H

#include "runtime/base/base.h"
#include "runtime/format/profile.h"

enum { HR_MAX_FILES = 256, HR_FILE_NAME_BYTES = 512, HR_NO_FILE_ROW = -1 };

/* Sums, to which threads add atomically. */
struct hr_file_use {
    int64_t read_ns[HR_SIZE_BINS], write_ns[HR_SIZE_BINS];
    int64_t mpi_calls, mpi_ticks, mpi_bytes_written, mpi_bytes_read;
    enum hr_file_kind kind;
    bool is_synchronous;
};

/* The row for a path, or HR_NO_FILE_ROW without memory or if another thread keeps the table for too
 * long. The caller must not be interrupted. */
int hr_file_row(const char *path);

HR_EXPORT struct hr_file_use *hr_file_use(int row);

void hr_file_table_clear(void);
void hr_file_table_collect(struct hr_profile *profile, int rank, double seconds_per_tick);

#endif
