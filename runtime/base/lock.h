/* Keeps the program from cutting into our work. Its signal handlers may exit, fork or jump away,
 * and it may cancel the thread. docs/runtime.md gives the order in which locks are taken. */
#ifndef HR_LOCK_H
#define HR_LOCK_H

#include "runtime/base/base.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>

struct hr_interruptions {
    uint64_t signal_mask;
    int cancel_state;
};

/* Set by our own threads, which get no signal and have room on their stacks. It spares them the
 * system calls. */
extern HR_THREAD_LOCAL bool hr_is_never_interrupted;

/* Blocks signals and cancellation in the calling thread, and returns how they were. */
struct hr_interruptions hr_block_interruptions(void);
void hr_restore_interruptions(struct hr_interruptions before);

/* A mutex that the program's threads may take. Its holder is not interrupted. */
struct hr_lock {
    pthread_mutex_t mutex;
    struct hr_interruptions holders;
};

#define HR_UNLOCKED                                                                                \
    { .mutex = PTHREAD_MUTEX_INITIALIZER }

void hr_lock(struct hr_lock *lock);
void hr_unlock(struct hr_lock *lock);

/* Waits for the threads that `count` counts, each of which stays for moments. One that a signal
 * handler has jumped out of never leaves, so after a second they are written off. The caller has
 * made sure that no more will come. */
void hr_wait_for_zero(int *count);

/* Tells the sampler that the thread works for Headroom. It is set while interruptions are restored,
 * since a sample that comes then fell due while they were blocked. */
extern HR_THREAD_LOCAL volatile bool hr_does_own_work;

#endif
