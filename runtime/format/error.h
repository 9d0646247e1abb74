/* The one error convention: a function that can fail returns false or NULL, and if it takes a
 * `struct hr_error *` it leaves there one line, for a user, that names the cause. */
#ifndef HR_FORMAT_ERROR_H
#define HR_FORMAT_ERROR_H

#include <stdbool.h>

struct hr_error {
    char message[1024];
};

/* Sets the message and returns false. The arguments may include the earlier message. */
bool hr_fail(struct hr_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
