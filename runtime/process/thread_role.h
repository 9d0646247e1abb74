/* Whose a new thread is: the program's, OpenMP's or MPI's. */
#ifndef HR_THREAD_ROLE_H
#define HR_THREAD_ROLE_H

#include "runtime/base/base.h"
#include "runtime/format/states.h"

/* For a thread that the calling one is about to start, with that routine. */
enum hr_role hr_role_of_child(const void *start);

#endif
