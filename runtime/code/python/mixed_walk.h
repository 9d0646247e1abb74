/* Goes up a stack on which the interpreter's frames give way to the Python frames that they run.
 * Other native frames, such as NumPy's, stay in their places between those. */
#ifndef HR_PYTHON_MIXED_WALK_H
#define HR_PYTHON_MIXED_WALK_H

#include "runtime/code/python/frames.h"
#include "runtime/code/python/interpreter.h"
#include "runtime/code/walk.h"

struct hr_mixed_walk {
    struct hr_walk *native; /* At its first frame in hr_python_code, not yet visited. */
    struct hr_python_thread thread;
    uintptr_t first_sp; /* Where `native` started. */
    bool is_lost;       /* `native` broke off before it got there. */
    bool is_at_leaf;    /* It started there. */
    bool has_run_on;    /* The thread may have made calls since the frame where it started. */
    /* Gets each frame, innermost first, and returns whether to go on. */
    bool (*visit)(void *state, uintptr_t address);
    void *state;
};

/* Returns whether it reached the outermost frame. Where no Python frames can be read, it visits the
 * native ones. Safe in a signal handler, and on a small stack. */
bool hr_walk_through_python(const struct hr_mixed_walk *walk);

#endif
