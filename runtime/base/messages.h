/* What the runtime has to say: lines on stderr, and notes for the profile. */
#ifndef HR_MESSAGES_H
#define HR_MESSAGES_H

#include "runtime/base/base.h"
#include "runtime/format/profile.h"

/* One line on stderr, in one write. */
HR_EXPORT void hr_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Keeps a row for /notes, once. Both texts must last. Safe in a signal handler. */
HR_EXPORT void hr_note(enum hr_note_effect effect, const char *topic, const char *text);
void hr_notes_collect(struct hr_profile *profile);

/* Remembers which file stderr is. */
void hr_messages_start(void);

/* False once descriptor 2 is another file: a program that closed it may keep its data there. */
bool hr_stderr_is_original(void);

#endif
