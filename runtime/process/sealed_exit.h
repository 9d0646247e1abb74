/* Finishing and analysing the profile holds up a process that would otherwise be gone. In those
 * seconds a timer may fall due, a watchdog may give up, or a thread may use what exit has
 * destroyed. None of that may change the status with which the program ended. */
#ifndef HR_SEALED_EXIT_H
#define HR_SEALED_EXIT_H

/* From now on only this thread, or a request such as SIGTERM, ends the process. */
void hr_seal_exit(int status);

/* Our work is done, so a thread that yields may soon end the process, with the sealed status. */
void hr_release_exit(void);

/* Does not return if another thread has sealed the exit. */
void hr_yield_to_sealed_exit(void);

#endif
