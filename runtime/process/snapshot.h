/* Turns the records of a running process into the tables of a profile. */
#ifndef HR_SNAPSHOT_H
#define HR_SNAPSHOT_H

#include "runtime/format/profile.h"

/* Adds this process's measurements to a profile that has its row of /ranks. It does not need the
 * loader, so it has the modules of the probes' last flush. */
void hr_take_snapshot(struct hr_profile *profile);

#endif
