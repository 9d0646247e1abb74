/* Gives each thread a slot. That happens in every process, because one that is not profiled yet may
 * call MPI_Init later. */
#ifndef HR_THREAD_START_H
#define HR_THREAD_START_H

#include "runtime/threads/record.h"

/* Gives a record to a thread that pthread_create did not start. Never fails, but the record may not
 * be listed. */
HR_EXPORT struct hr_record *hr_adopt_thread(void);

HR_INLINE struct hr_record *hr_this_thread(void) {
    struct hr_record *self = hr_self;
    return HR_UNLIKELY(!self) ? hr_adopt_thread() : self;
}

#endif
