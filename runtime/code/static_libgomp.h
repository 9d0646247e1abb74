/* A libgomp that is linked into the program has no entry points that we could stand in front of,
 * and its spinning threads would pass for perfectly busy ones. */
#ifndef HR_STATIC_LIBGOMP_H
#define HR_STATIC_LIBGOMP_H

#include <stdint.h>

/* Adds a note if the module that holds a thread's start routine has libgomp in it. The caller holds
 * the loader's lock and hr_modules_lock. */
void hr_note_static_libgomp(uintptr_t start_routine);

#endif
