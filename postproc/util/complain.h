/* Messages on stderr, and the exit statuses that go with them. */
#ifndef HR_POSTPROC_UTIL_COMPLAIN_H
#define HR_POSTPROC_UTIL_COMPLAIN_H

#include <glib.h>

enum { HR_EXIT_OK = 0, HR_EXIT_REGRESSION = 1, HR_EXIT_ERROR = 2 };

/* Prints a line on stderr, safe for a terminal. */
void hr_tell(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same after "headroom: ". Returns HR_EXIT_ERROR. */
int hr_complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
