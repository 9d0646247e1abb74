/* The closing lines of a job whose profile this process wrote. */
#ifndef HR_POSTPROC_LAUNCH_CLOSING_H
#define HR_POSTPROC_LAUNCH_CLOSING_H

#include "postproc/store/recovery.h"

/* On stderr. A child works out their headline, and is killed if it is late. */
void hr_print_closing_lines(const struct hr_recovery *recovery);

#endif
