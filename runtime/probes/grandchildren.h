/* The processes that this one's forked children fork in turn. One whose parent ends, as a daemon's
 * does, is no descendant any more, so each leaves its id in a page that they all share. */
#ifndef HR_GRANDCHILDREN_H
#define HR_GRANDCHILDREN_H

#include "runtime/base/base.h"

#include <sys/types.h>

void hr_watch_for_grandchildren(void);

/* Also forgets those that have ended, before their ids are used again. */
bool hr_has_grandchildren(void);

bool hr_is_grandchild(pid_t pid);

#endif
