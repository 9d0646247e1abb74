/* What glibc 2.28 lacks. The build puts this before every file if the C library needs it, so it
 * includes none of that library's headers: a file may still want to set their macros. */
#ifndef HR_OLD_GLIBC_H
#define HR_OLD_GLIBC_H

#include <asm/unistd.h>

long syscall(long number, ...) __attribute__((nothrow, leaf));

static inline int gettid(void) { return (int)syscall(__NR_gettid); }

#endif
