/* Time by file, and what about its use costs that time. Needs what stays.h does. */
#ifndef HR_POSTPROC_ANALYSIS_SYSTEM_FILE_TIMES_H
#define HR_POSTPROC_ANALYSIS_SYSTEM_FILE_TIMES_H

#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/system/stays.h"

enum hr_io_cause {
    HR_IO_SMALL,    /* Requests of under HR_SMALL_REQUEST_BYTES, and seeks. */
    HR_IO_SYNC,     /* fsync and its like, and writes with O_SYNC. */
    HR_IO_METADATA, /* Opening, closing, examining and removing. */
    HR_IO_BULK,
    HR_IO_PAGING, /* Page faults that wait for a disk. They have no file. */
    HR_IO_CAUSE_COUNT
};

/* A buffer of the C library's has at least this size. */
enum { HR_SMALL_REQUEST_BYTES = 4096 };

/* What they leave of a stay is no file I/O, like a wait for the other end of a pipe. */
struct hr_io_causes {
    double time_s[HR_IO_CAUSE_COUNT];
};

struct hr_io_causes hr_causes_of(const struct hr_stay *stay);

/* The usual size of a stay's small requests: within a factor of 2, or NaN. */
double hr_small_request_bytes(const struct hr_stay *stay);

/* Summed over threads. */
struct hr_file_time {
    const struct hr_file_name *name;
    enum hr_file_kind kind;
    double blocked_s, system_s;
    struct hr_io_causes causes;
    double longest_s;         /* Blocked and in system calls, on the thread that has most. */
    struct hr_rank_peak peak; /* Of those two and MPI-IO. */
    int64_t mpi_calls, mpi_bytes_written, mpi_bytes_read;
    double mpi_s, longest_mpi_s; /* The latter on one rank. */
};

/* Parallel to the `all` of hr_file_names_of. Computed on first use and freed with the run. */
const struct hr_file_time *hr_file_times_of(const struct hr_run_model *run);

/* Where no look was allowed, a thread that was sampled in fsync or its like is taken to have been
 * blocked there. Returns its blocked time then, and else 0. */
double hr_guessed_sync_s(const struct hr_run_model *run, const struct hr_run_thread *thread);

/* The counted threads' time in file I/O of any cause, or NaN. */
double hr_file_io_s(const struct hr_run_model *run);

#endif
