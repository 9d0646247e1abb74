/* MPI calls and messages, summed over ranks. The run owns the results. */
#ifndef HR_POSTPROC_ANALYSIS_MPI_CALLS_H
#define HR_POSTPROC_ANALYSIS_MPI_CALLS_H

#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/run.h"

struct hr_call_sum {
    struct hr_group_key key; /* The call site, if any, and the function's id. */
    const struct hr_mpi_function *function;
    bool is_io;
    int64_t calls, sizes[HR_SIZE_BINS];
    int64_t bytes_sent, bytes_read, bytes_received; /* -1 if unknown. */
    double time_s;
    double rank_s;                /* The same with hr_mpi_weight. */
    double longest_s;             /* Of one call; NaN if unknown. */
    double transfer_s, waiting_s; /* NaN if unknown, and 0 for MPI-IO. */
    struct hr_rank_peak peak;     /* Of time_s. */
};

struct hr_mpi_calls {
    struct hr_groups *functions, *sites; /* struct hr_call_sum, by falling time */
    int64_t sizes[HR_SIZE_BINS];         /* Without MPI-IO. */
    double messages, bytes;              /* Point-to-point. NaN if unknown. */
    double in_node_messages, in_node_bytes;
};

const struct hr_mpi_calls *hr_mpi_calls_of(const struct hr_run_model *run);

/* The fewest bytes that a message in this bin of `sizes` has. */
double hr_size_bin_start(int bin);

/* 1 if both ranks ran on one node, 0 if not, and -1 if that is unknown. */
int hr_same_node(const struct hr_run_model *run, int32_t rank, int32_t peer);

#endif
