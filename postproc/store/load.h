/* Reads what a user named: a profile, or the spool of a job that has not written one. */
#ifndef HR_POSTPROC_STORE_LOAD_H
#define HR_POSTPROC_STORE_LOAD_H

#include "postproc/store/streamed.h"

/* Groups of large tables that only some analyses need, as bits. Other tables are always read. */
enum hr_reading {
    HR_READ_SAMPLES = 1 << 0,
    HR_READ_PLACEMENT = 1 << 1,
    HR_READ_REGIONS = 1 << 2,
    HR_READ_TIMELINE = 1 << 3,
    HR_READ_CODE = 1 << 4,
    HR_READ_PATHS = 1 << 5,
    HR_READ_MEMORY = 1 << 6,
    HR_READ_ALL = (1 << 7) - 1,
};

/* Fills an empty profile, with at least the groups in `reads`. Every command that reads a profile
 * comes here. The tables that grow with the ranks (see streamed.h) go into `streamed` instead,
 * which starts as NULLs and which the caller frees even on failure. */
bool hr_load_profile(const char *path, unsigned reads, struct hr_profile *profile,
                     hr_packed *streamed[HR_TABLE_COUNT], struct hr_error *error);

/* Checks all of a profile's file, and fills an empty profile with all but those tables. */
bool hr_load_small_tables(const char *path, struct hr_profile *profile, struct hr_error *error);

#endif
