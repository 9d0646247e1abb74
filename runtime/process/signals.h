/* Records which signal ends the process. Our handlers only ever stand in for SIG_DFL, and the
 * program sees SIG_DFL in their place, so its own handlers run as they always did. */
#ifndef HR_SIGNALS_H
#define HR_SIGNALS_H

void hr_signals_watch(void);

/* If another thread is dying of a signal, never returns: the process must end with that status. */
void hr_signals_await_death(void);

#endif
