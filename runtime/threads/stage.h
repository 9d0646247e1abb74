/* Whether the process is being measured: one state, and the only ways to change it.
 *
 *              START           RESUME
 *   DORMANT ----------> PAUSED <======> RUNNING
 *                              PAUSE
 *   PAUSED or RUNNING --CLOSE--> CLOSED --END--> OVER
 *
 * END may also come at any earlier stage, and ABANDON at any at all. The clock of clock.h runs
 * exactly while the stage is RUNNING, so the hot path asks the clock, which it reads anyway. All of
 * this is safe in a signal handler. */
#ifndef HR_STAGE_H
#define HR_STAGE_H

#include "runtime/base/base.h"

enum hr_stage {
    HR_DORMANT,   /* Threads get slots, as measuring may begin later, but no probe runs. */
    HR_PAUSED,    /* By the program, or for our own set-up. */
    HR_RUNNING,   /* The window is open. */
    HR_CLOSED,    /* The window has ended, and its last snapshot is still to be saved. */
    HR_OVER,      /* Nothing more is saved. */
    HR_ABANDONED, /* Nor do threads get slots: a forked child, or a process that we cannot follow.
                   */
};

enum hr_transition { HR_START, HR_RESUME, HR_PAUSE, HR_CLOSE, HR_END, HR_ABANDON };

/* Does nothing, and returns false, where the transition does not lead from the present stage. */
bool hr_change_stage(enum hr_transition transition);

HR_EXPORT enum hr_stage hr_stage(void);

/* From START until END. */
static inline bool hr_is_measuring(void) {
    enum hr_stage stage = hr_stage();
    return stage > HR_DORMANT && stage < HR_OVER;
}

/* False if the process is disabled, or its measurement is over. Not for a signal handler. */
bool hr_may_measure(void);

#endif
