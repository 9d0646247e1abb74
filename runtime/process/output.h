/* Where this process's data goes: the profile's name, and the spool on the way to it. */
#ifndef HR_OUTPUT_H
#define HR_OUTPUT_H

#include "runtime/base/base.h"
#include "runtime/format/spool.h"

#include <limits.h>

/* Why a process gets a profile. A later reason replaces an earlier one. */
enum hr_reason {
    HR_NO_REASON,
    HR_LAUNCHED_BY_RUN, /* Or it is a serial program that HEADROOM_SERIAL asks for. */
    HR_USES_OPENMP,
    HR_STARTS_MPI, /* It is in MPI_Init, and has nothing to save yet. */
    HR_USES_MPI
};

struct hr_world {
    int rank, size;
    const char *mpi_library;
    bool spawned;
};

/* A rank that has joined its spool's roll. */
struct hr_member {
    const struct hr_spool *spool;
    int rank, ranks;
    double joined_s; /* The age of the process then. */
};

struct hr_ending {
    bool complete;
    bool last;     /* Closes the window, and ends the measurement. */
    bool discards; /* Removes the spool instead. A later save makes it again. */
    int exit_status;
    char text[64];
};

/* Says what is wrong with the settings or the folder: at once, or under a site's settings at the
 * first save. Calls of this and of hr_output_withdraw must not overlap. */
void hr_output_choose(enum hr_reason reason, const struct hr_world *world);

/* Takes a snapshot and saves it in the spool. If `kept` is not NULL, the snapshot is left there. */
bool hr_output_save(const struct hr_ending *ending, struct hr_profile *kept);

/* The same in two steps, while the program runs. The first touches no file of the spool, and
 * returns how many bytes the second will write. */
size_t hr_output_prepare(void);
void hr_output_write_prepared(void);

/* Shows other nodes that the job runs, if this rank `is_keeper` or made the spool. */
void hr_output_beat(bool is_keeper);

/* The last call of hr_output_choose, which all ranks make at about the same moment. */
struct hr_choice_made {
    int64_t at_ns; /* On CLOCK_MONOTONIC; 0 before the first. */
    int rank, ranks;
} hr_output_choice(void);

/* Puts the last snapshot into a new spool, since the old one has been deleted. */
HR_EXPORT bool hr_output_save_again(const struct hr_profile *snapshot);

/* Removes the spool; nothing is saved until the next hr_output_choose. */
void hr_output_withdraw(void);

/* NULL for a process that is not on a roll, which it has said. */
HR_EXPORT const struct hr_member *hr_output_member(void);

/* Turns the spool into the profile with `headroom recover`. Uses no malloc. */
HR_EXPORT void hr_output_finish(void);

/* The same before a call that ends the process unless it fails. If it does, the same thread removes
 * that profile again, so that the whole run gets the name. */
void hr_output_finish_for_now(void);
void hr_output_take_back(void);

/* Says that the spool stays, and how to make the profile from it. */
HR_EXPORT void hr_output_left_unfinished(const char *cause);

/* Removes the spool, as the profile is written. */
HR_EXPORT void hr_output_written(void);

/* The name that this process would give the profile. */
HR_EXPORT const char *hr_output_wanted(void);

/* Reports a failure to save, unless one was reported before. */
HR_EXPORT void hr_output_complain(const char *cause);

/* Whether the last snapshot is in the spool. */
HR_EXPORT bool hr_output_is_spooled(void);

/* Whether the process is still younger than HEADROOM_SHORTEST_RUN. */
HR_EXPORT bool hr_output_is_too_short(void);
void hr_output_say_too_short(void);

int hr_output_rank(void);

#endif
