/* What Headroom knows of system calls: their names, and which arguments say what they work on. */
#ifndef HR_SYSTEM_CALLS_H
#define HR_SYSTEM_CALLS_H

#include "runtime/threads/path.h"
#include "runtime/threads/probe.h"

enum hr_operand {
    HR_NO_FILE,
    HR_DESCRIPTOR,
    HR_DESCRIPTOR_AND_SIZE, /* The first argument and the third. */
    HR_NAME,
    HR_NAME_IN_FOLDER, /* A descriptor, and a name that is relative to it. */
};

struct hr_call_facts {
    const char *name; /* NULL for a call that we do not know. */
    enum hr_call_family family;
    enum hr_operand operand;
};

/* Fills /system_calls. It comes after the probe of paths. */
extern struct hr_probe hr_system_calls_probe;

/* These two are safe in a signal handler. */

struct hr_call_facts hr_call_facts(int number);

/* The call that a path ends in, by the C library's function that makes it; or -1. Since glibc 2.41
 * many calls share one instruction, so the code there does not tell. */
int hr_call_made_by(const struct hr_frames *frames);

#endif
