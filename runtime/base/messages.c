#include "runtime/base/messages.h"

#include "runtime/base/own_descriptors.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/own_work.h"
#include "runtime/format/controls.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct stat first_stderr;

void hr_messages_start(void) { fstat(STDERR_FILENO, &first_stderr); }

bool hr_stderr_is_original(void) {
    struct stat now;
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino;
}

struct message {
    const char *format;
    va_list arguments;
};

static void write_line(void *line) {
    if (hr_stderr_is_original())
        (void)!write(STDERR_FILENO, line, strlen(line));
}

static void say(void *said) {
    struct message *message = said;
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    char line[1536] = "headroom: ";
    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length - 1, message->format, message->arguments);
    hr_mask_controls(line);
    memcpy(line + strlen(line), "\n", sizeof "\n");
    hr_with_program_descriptors(write_line, line);
    hr_end_own_work(&programs_state);
}

void hr_say(const char *format, ...) {
    struct message message = {.format = format};
    va_start(message.arguments, format);
    hr_call_on_own_stack(say, &message);
    va_end(message.arguments);
}

static struct hr_note notes[32];

void hr_note(enum hr_note_effect effect, const char *topic, const char *text) {
    for (size_t i = 0; i < HR_LENGTH(notes); i++) {
        const char *there = HR_LOAD(notes[i].text);
        if (!there && __atomic_compare_exchange_n(&notes[i].text, &there, text, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            notes[i].effect = (int32_t)effect;
            HR_PUBLISH(notes[i].topic, topic);
            return;
        }
        if (there == text)
            return;
    }
}

void hr_notes_collect(struct hr_profile *profile) {
    for (size_t i = 0; i < HR_LENGTH(notes) && HR_ACQUIRE(notes[i].topic); i++)
        hr_profile_note(profile, (enum hr_note_effect)notes[i].effect, notes[i].topic,
                        HR_LOAD(notes[i].text));
}
