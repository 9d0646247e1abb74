/* The CPU time of the processes that the program starts, and of those that they start. Headroom
 * does not follow them, so this is all that a profile knows of their work. */
#ifndef HR_CHILDREN_H
#define HR_CHILDREN_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_children_probe;

#endif
