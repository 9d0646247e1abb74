/* The name of the user who runs this process. */
#ifndef HR_FORMAT_USER_H
#define HR_FORMAT_USER_H

enum { HR_USER_BYTES = 128 };

/* Gives the user's number if no name is to be had, and returns `name`. Only the owner of a file
 * proves who wrote it: this may come from the environment. */
const char *hr_user_name(char name[HR_USER_BYTES]);

#endif
