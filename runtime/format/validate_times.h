/* Refuses times that cannot have passed in the run. */
#ifndef HR_FORMAT_VALIDATE_TIMES_H
#define HR_FORMAT_VALIDATE_TIMES_H

#include "runtime/format/error.h"
#include "runtime/format/profile.h"

/* For a profile whose ranks and slots are in order and in range. NULL without memory. */
struct hr_time_check *hr_time_check_new(const struct hr_profile *profile);
void hr_time_check_free(struct hr_time_check *check);

/* As hr_check_rows, once their ranks and slots have passed. */
bool hr_check_times(struct hr_time_check *check, enum hr_table_id table, const void *rows,
                    size_t first, size_t count, struct hr_error *error);

#endif
