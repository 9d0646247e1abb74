/* Which layouts a sweep runs. */
#ifndef HR_POSTPROC_LAUNCH_SWEEP_PLAN_H
#define HR_POSTPROC_LAUNCH_SWEEP_PLAN_H

#include "runtime/format/error.h"

#include <glib.h>

enum { HR_MAX_COUNT = 10000000, HR_MAX_LAYOUTS = 1000 };

struct hr_job_layout {
    int ranks, threads; /* Threads in each rank. */
};

/* Parses the value of `option` as a count from 1 to HR_MAX_COUNT. */
bool hr_parse_count(const char *option, const char *text, int *count, struct hr_error *error);

/* Parses a list such as "1,2,4-8". The caller frees the array of int. */
GArray *hr_parse_counts(const char *option, const char *text, struct hr_error *error);

/* The layouts for the values of --ranks, --threads and --cores, any of which may be NULL, in rising
 * order of cores. The caller frees the array of struct hr_job_layout. */
GArray *hr_plan_layouts(const char *ranks, const char *threads, const char *cores,
                        struct hr_error *error);

#endif
