/* Turns a team's logs into corrections. teams.h says why. */
#ifndef HR_OMP_SETTLE_H
#define HR_OMP_SETTLE_H

#include "omp/teams.h"

/* For the team's primary thread. */
void hr_settle_team(struct hr_team *team, int64_t now);

#endif
