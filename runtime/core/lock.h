/* A mutex that the program's threads may take. While one holds it, no handler of the program's runs
 * in that thread and it cannot be cancelled: a handler may exit, fork or jump away. */
#ifndef HR_LOCK_H
#define HR_LOCK_H

#include <pthread.h>
#include <signal.h>

struct hr_lock {
    pthread_mutex_t mutex;
    sigset_t holder_mask;
    int holder_cancel_state;
};

#define HR_UNLOCKED                                                                                \
    { .mutex = PTHREAD_MUTEX_INITIALIZER }

void hr_lock(struct hr_lock *lock);
void hr_unlock(struct hr_lock *lock);

#endif
