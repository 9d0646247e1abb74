/* The signal by which a probe interrupts threads. It is ours only until the program wants it. All
 * but claiming it is safe in a signal handler. */
#ifndef HR_SAMPLE_SIGNAL_H
#define HR_SAMPLE_SIGNAL_H

#include "runtime/base/base.h"

#include <signal.h>

/* Ignored by default and passed over by debuggers, so a stray one harms nothing, and SIGPROF stays
 * the program's. */
enum { HR_SAMPLE_SIGNAL = SIGURG };

typedef void hr_signal_handler(int number, siginfo_t *information, void *context);

/* process/signals.c installs the handler. `on_loss` is called if the program takes the signal, or
 * has done so already. */
void hr_sample_signal_claim(hr_signal_handler *handler, void (*on_loss)(void));

/* The claim's handler, even once it is no longer in use; or NULL. */
hr_signal_handler *hr_sample_signal_handler(void);

bool hr_sample_signal_in_use(void);
void hr_sample_signal_release(void);

/* The program is taking it over. */
void hr_sample_signal_yield(void);

/* For the calling thread: pools often start theirs with every signal blocked. */
void hr_sample_signal_unblock(void);

#endif
