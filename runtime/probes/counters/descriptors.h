/* Keeps the counters' many file descriptors out of the program's way. For one thread at a time. */
#ifndef HR_DESCRIPTORS_H
#define HR_DESCRIPTORS_H

#include "runtime/base/base.h"

struct hr_descriptor {
    int number;
    bool within_limit; /* The program has one fewer to open. */
};

/* Moves an open descriptor beyond the program's limit, or else to a high number within it, where we
 * take a sixteenth at most. `number` is closed either way; false if there is no room. */
bool hr_descriptor_move_away(int number, struct hr_descriptor *moved);

/* Gives its room back. Does not close it, as the program may have done so and reused the number. */
void hr_descriptor_release(struct hr_descriptor descriptor);

/* Enlarges the kernel's table for those high numbers, and the spool's, ahead of need. That takes
 * microseconds in a process with one thread, and some 10 ms once there are more. */
void hr_descriptors_make_room(void);

#endif
