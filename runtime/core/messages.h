/* What the runtime has to say: lines on stderr, and notes for the profile. */
#ifndef HR_MESSAGES_H
#define HR_MESSAGES_H

#include "runtime/core/base.h"
#include "runtime/profile/profile.h"

#include <fenv.h>
#include <signal.h>

/* One line on stderr, in one write. */
HR_EXPORT void hr_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Keeps a row for /notes, once. Both texts must last. Safe in a signal handler. */
HR_EXPORT void hr_note(const char *topic, const char *text);
void hr_notes_collect(struct hr_profile *profile);

/* Between these, a write of ours to a closed pipe or past a size limit fails without ending the
 * program, the thread cannot be cancelled, no floating-point exception traps, and errno and the
 * floating-point flags are kept. */
struct hr_shield {
    sigset_t mask, pending;
    int cancel_state, saved_errno;
    fenv_t floating_point;
};
HR_EXPORT void hr_shield_raise(struct hr_shield *shield);
HR_EXPORT void hr_shield_lower(const struct hr_shield *shield);

/* Remembers which file stderr is. */
void hr_messages_start(void);

/* False once descriptor 2 is another file: a program that closed it may keep its data there. */
HR_EXPORT bool hr_may_speak(void);

#endif
