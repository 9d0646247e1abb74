/* HEADROOM_SERIAL: which programs are profiled although they use neither MPI nor OpenMP. */
#ifndef HR_SERIAL_H
#define HR_SERIAL_H

#include <stdbool.h>

/* Decides for this process, at load. For the system's commands, of which a script may run
 * thousands, it makes one system call at most. */
bool hr_choose_as_serial(void);

/* These two are safe in a signal handler. */
bool hr_is_chosen_as_serial(void);

/* Whether one that was chosen turns out to be a short command, or only to have started others. */
bool hr_serial_did_nothing(void);

#endif
