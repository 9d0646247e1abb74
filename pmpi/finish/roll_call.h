/* How the ranks of a job settle, with no message, who writes its profile and how. */
#ifndef HR_PMPI_ROLL_CALL_H
#define HR_PMPI_ROLL_CALL_H

#include "runtime/api.h"
#include "runtime/format/roll.h"

/* For a rank that has made its last save. Returns true on all ranks or on none: true only if every
 * rank of the job is in this call on `terms` that agree, so that a collective cannot hang.
 * Otherwise the last rank makes the profile from the spool, here or in hr_roll_call_conclude.
 *
 * It waits for the others only for a while, as one of them may be waiting for this rank.
 * Meanwhile it lets MPI progress, and saves `snapshot` again if the spool is deleted. */
bool hr_roll_call(struct hr_terms terms, const struct hr_profile *snapshot);

/* The same for a rank that will enter no collective. It calls no MPI, and does not allocate. */
void hr_roll_call_unwilling(void);

/* After MPI is finalised, which in most MPIs shows that no other rank is still to come. */
void hr_roll_call_conclude(void);

/* This rank will enter no collective, so that no other need wait for it. */
void hr_roll_call_decline(void);

#endif
