/* Loading PAPI and hwloc takes more stack than a thread of the program's may have left. */
#ifndef HR_SPARE_STACK_H
#define HR_SPARE_STACK_H

/* Calls `function` in this thread: on a stack of ours, unless this is the process's first thread or
 * there is no memory for one. */
void hr_call_with_room(void (*function)(int), int argument);

#endif
