/* Threads of a rank may be in MPI at once or take turns, and their totals do not tell which. The
 * rank's share of time in MPI depends on it. So a call notes how much of it lies before the end of
 * the rank's previous call, which can only have been another thread's. */
#ifndef HR_PMPI_OVERLAP_H
#define HR_PMPI_OVERLAP_H

#include "pmpi/calls/sites.h"

/* The threads that have called MPI. With one, nothing needs booking. */
extern __attribute__((visibility("hidden"))) int hr_mpi_callers;

/* It writes to a word that all threads share, which is too slow for brief calls. */
void hr_book_overlap(struct hr_site *site, int64_t end, int64_t duration);

#endif
