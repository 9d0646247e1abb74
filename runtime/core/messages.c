#include "runtime/core/messages.h"

#include "runtime/core/own_stack.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const int write_signals[] = {SIGPIPE, SIGXFSZ};

void hr_shield_raise(struct hr_shield *shield) {
    shield->saved_errno = errno;
    fegetenv(&shield->floating_point);
    fesetenv(FE_DFL_ENV);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shield->cancel_state);
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < HR_LENGTH(write_signals); i++)
        sigaddset(&blocked, write_signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &shield->mask);
    sigpending(&shield->pending);
}

void hr_shield_lower(const struct hr_shield *shield) {
    for (size_t i = 0; i < HR_LENGTH(write_signals); i++) {
        sigset_t ours;
        sigemptyset(&ours);
        sigaddset(&ours, write_signals[i]);
        if (!sigismember(&shield->pending, write_signals[i]))
            sigtimedwait(&ours, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &shield->mask, NULL);
    pthread_setcancelstate(shield->cancel_state, NULL);
    fesetenv(&shield->floating_point);
    errno = shield->saved_errno;
}

static struct stat first_stderr;

void hr_messages_start(void) { fstat(STDERR_FILENO, &first_stderr); }

bool hr_may_speak(void) {
    struct stat now;
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino;
}

struct message {
    const char *format;
    va_list arguments;
};

static void say(void *said) {
    struct message *message = said;
    struct hr_shield shield;
    hr_shield_raise(&shield);
    char line[1536] = "headroom: ";
    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length, message->format, message->arguments);
    /* A name must not add a line or steer the terminal. */
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == '\x7f')
            line[length] = '?';
    line[length++] = '\n';
    if (hr_may_speak())
        (void)!write(STDERR_FILENO, line, length);
    hr_shield_lower(&shield);
}

void hr_say(const char *format, ...) {
    struct message message = {.format = format};
    va_start(message.arguments, format);
    hr_call_on_own_stack(say, &message);
    va_end(message.arguments);
}

static struct hr_note notes[32];

void hr_note(const char *topic, const char *text) {
    for (size_t i = 0; i < HR_LENGTH(notes); i++) {
        const char *there = HR_LOAD(notes[i].text);
        if (!there && __atomic_compare_exchange_n(&notes[i].text, &there, text, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            HR_PUBLISH(notes[i].topic, topic);
            return;
        }
        if (there == text)
            return;
    }
}

void hr_notes_collect(struct hr_profile *profile) {
    for (size_t i = 0; i < HR_LENGTH(notes) && HR_ACQUIRE(notes[i].topic); i++)
        hr_profile_note(profile, notes[i].topic, HR_LOAD(notes[i].text));
}
