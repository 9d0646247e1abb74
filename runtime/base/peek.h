/* Reads memory of this process that may not be there. The kernel makes the copy, so a bad address
 * gives an error and never a fault.
 *
 * A seccomp filter might kill a thread for that system call. Under one, peeks fail until a helper
 * has survived it. All but the last two functions are safe in a signal handler. */
#ifndef HR_PEEK_H
#define HR_PEEK_H

#include "runtime/base/base.h"

#include <sys/types.h>

/* Three system calls, and no state. Keeps errno, which the others do not. */
bool hr_peek_once(uintptr_t address, void *into, size_t size);

enum { HR_PEEK_PAGE = 4096, HR_PEEK_PAGES = 6 };

/* One look at memory. It keeps the pages that it last read, as each takes a system call. */
struct hr_peeker {
    pid_t thread; /* The one that reads; 0 to read directly, where all addresses are sound. */
    unsigned reads;
    uintptr_t addresses[HR_PEEK_PAGES];
    unsigned last_used[HR_PEEK_PAGES];
    char pages[HR_PEEK_PAGES][HR_PEEK_PAGE];
};

/* False if the thread has a filter under which peeks are not known to be safe. */
bool hr_peek_begin(struct hr_peeker *peeker);

/* For a caller that vouches for every address. It makes no system call. */
void hr_peek_begin_directly(struct hr_peeker *peeker);

bool hr_peek(struct hr_peeker *peeker, uintptr_t address, void *into, size_t size);

/* The pointer at an address, or 0. */
uintptr_t hr_peek_word(struct hr_peeker *peeker, uintptr_t address);

/* For our own thread. Has the helper try, if there is a filter, and returns whether peeks work. */
bool hr_allow_peeking(void);

/* The same, but only once a peek has failed for want of that. */
void hr_allow_peeking_if_wanted(void);

#endif
