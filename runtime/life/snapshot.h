/* Turns the records of a running process into the tables of a profile. */
#ifndef HR_SNAPSHOT_H
#define HR_SNAPSHOT_H

#include "runtime/core/record.h"
#include "runtime/profile/profile.h"

/* A part that keeps tables of its own beside the records. Any member may be NULL. */
struct hr_part {
    /* Books what the calling thread has put off. Takes no lock. */
    void (*settle)(void);
    /* The window starts afresh. */
    void (*clear)(struct hr_record *record);
    /* Adds one thread's rows and completes its own, while that thread may be running. */
    void (*collect_thread)(const struct hr_record *record, struct hr_profile *profile,
                           struct hr_thread *thread, double seconds_per_tick);
    /* After all threads. */
    void (*collect_rank)(struct hr_profile *profile, struct hr_rank *rank, double seconds_per_tick);
    /* An exception or a jump takes the calling thread out of the state that its record still shows.
     * This and the next may be called in a signal handler. */
    void (*abandon)(struct hr_record *self, int64_t now);
    /* The calling thread makes a longjmp, which may leave frames of the part's: see escapes.h. */
    void (*jump)(struct hr_record *self, uintptr_t target);
};

/* The part must last. Adding it again does nothing. */
HR_EXPORT void hr_add_part(const struct hr_part *part);

void hr_parts_settle(void);
void hr_parts_clear(struct hr_record *record);
void hr_parts_abandon(struct hr_record *self, int64_t now);
void hr_parts_jump(struct hr_record *self, uintptr_t target);

/* Adds this process's measurements to a profile that has its row of /ranks. It does not need the
 * loader, so it has the samples and modules of the last hr_sampler_drain. */
void hr_take_snapshot(struct hr_profile *profile);

#endif
