/* Reads a thread's Python frames at any moment, from that thread or another. They may be half
 * pushed or freed, so every read is a peek, and all that it finds is checked. */
#ifndef HR_PYTHON_FRAMES_H
#define HR_PYTHON_FRAMES_H

#include "runtime/base/base.h"

#include <pthread.h>

enum { HR_MAX_PYTHON_FRAMES = 2048 };

struct hr_python_thread {
    pthread_t handle;
    uintptr_t stack_low, stack_high;
};

struct hr_python_frames {
    size_t count;
    bool is_cut; /* Its outer frames are missing. */
    struct hr_python_frame {
        uintptr_t address; /* From named_code.h. */
        /* An address within the native frame of the interpreter that runs it, or 0 if unknown. */
        uintptr_t anchor;
    } frames[HR_MAX_PYTHON_FRAMES]; /* Innermost first. */
};

/* For our own thread. Once there is an interpreter, it finds out whether peeks work. */
void hr_python_frames_prepare(void);

/* False if the thread cannot peek, or there is no memory for names. Safe in a signal handler, but
 * may change errno. It takes some 40 KiB of stack. */
bool hr_python_frames_read(const struct hr_python_thread *thread, struct hr_python_frames *frames);

#endif
