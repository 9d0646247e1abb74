/* Reads what Valgrind's callgrind wrote with the options of task.c: for a process, how often each
 * instruction ran and each jump or call was made. */
#ifndef HR_POSTPROC_LAUNCH_COUNT_CALLGRIND_H
#define HR_POSTPROC_LAUNCH_COUNT_CALLGRIND_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* An instruction, whose `target` is 0, or a jump or call from one. Both are offsets in one file. */
struct hr_event {
    uint64_t offset, target;
    int64_t times;
};

/* It owns its arrays of struct hr_event. */
struct hr_events {
    GArray *instructions, *transfers;
};

struct hr_events *hr_events_new(void);
void hr_events_free(struct hr_events *events);

/* Adds `more` to `events`, and leaves that sorted, with each event once. */
void hr_events_add(struct hr_events *events, const struct hr_events *more);

/* The index of the first of sorted events that is not before an offset. */
guint hr_first_event(const GArray *sorted, uint64_t offset);

struct hr_dump {
    int pid;
    char *command; /* Not quoted; NULL if it has none. */
    bool starts_mpi;
    int64_t instructions;
    GHashTable *objects; /* Path of an executable or library to its struct hr_events. */
};

/* NULL if it is not a whole dump. */
struct hr_dump *hr_dump_read(FILE *file);
void hr_dump_free(struct hr_dump *dump);

#endif
