/* Compares the waits that a team's members logged, and corrects their states: a worker's wait for
 * the join goes from idle to imbalance, and each barrier's shortest wait from imbalance to
 * overhead. */
#ifndef HR_OMP_SETTLE_H
#define HR_OMP_SETTLE_H

#include "omp/teams.h"

/* Only the team's primary thread may call this. */
void hr_settle_team(struct hr_team *team, int64_t now);

#endif
