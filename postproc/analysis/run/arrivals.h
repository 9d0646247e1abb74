/* Compares the ranks' samples of synchronising collectives. The rank that comes last does not wait,
 * so the shortest time over the members is the transfer, and the longest is the wait of the first.
 *
 * The sample gives only proportions. They are applied to the exact totals of /mpi_times, stratum by
 * stratum: a stratum is a rank's calls of one site, size and duration. So a rare long call stands
 * for itself alone if it is in the sample, and keeps its time if it is not. */
#ifndef HR_ANALYSIS_ARRIVALS_H
#define HR_ANALYSIS_ARRIVALS_H

#include "postproc/analysis/run/run.h"

/* One rank's rows of each table that the waiting model reads. */
struct hr_rank_rows {
    struct hr_rank *rank;
    struct hr_mpi_site *sites;
    struct hr_mpi_time *times;
    struct hr_arrival *arrivals;
    struct hr_traffic *traffic;
    struct hr_phase *phases;
    size_t site_count, time_count, arrival_count, traffic_count, phase_count;
};

/* NULL for a row that names no site. */
struct hr_mpi_site *hr_site_in(const struct hr_rank_rows *rows, int32_t site);

struct hr_meetings;

/* Sets each rank's `late_s` and `late_calls` to 0. */
struct hr_meetings *hr_compare_arrivals(struct hr_run_model *run);
void hr_free_arrivals(struct hr_meetings *meetings);

/* Whether the members of some communicator did not count its collectives alike. */
bool hr_arrivals_are_misaligned(const struct hr_meetings *meetings);

/* Turns to one rank. Adds to its `late_calls`, and its waits to the `late_s` of those it waited
 * for. Returns whether any of its calls could be compared. */
bool hr_weigh_arrivals(struct hr_meetings *meetings, const struct hr_rank_rows *rows);

/* The transfer in a row of that rank, or NaN if nothing of its site and size was compared. Sets
 * whether the rest of its time has been blamed on some rank. */
double hr_compared_transfer_s(const struct hr_meetings *meetings, const struct hr_mpi_time *row,
                              bool *is_traced);

#endif
