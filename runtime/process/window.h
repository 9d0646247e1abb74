/* The edges of the measured window, for all threads of the process at once. */
#ifndef HR_WINDOW_H
#define HR_WINDOW_H

#include "runtime/base/base.h"

/* Forgets all that was measured. The clock must stand still. */
void hr_window_restart(void);

HR_EXPORT void hr_window_pause(bool paused);

/* Pauses for good. */
void hr_window_close(void);

/* When the window started. */
int64_t hr_window_start(void);

int64_t hr_window_paused_ticks(void);

#endif
