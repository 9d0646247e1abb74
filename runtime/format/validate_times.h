/* Refuses times that cannot have passed in the run. */
#ifndef HR_FORMAT_VALIDATE_TIMES_H
#define HR_FORMAT_VALIDATE_TIMES_H

#include "runtime/format/error.h"
#include "runtime/format/profile.h"

/* For a profile whose ranks and slots are in order and in range. */
bool hr_check_times(const struct hr_profile *profile, struct hr_error *error);

#endif
