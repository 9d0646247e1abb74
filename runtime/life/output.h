/* Where this process's data goes: the profile's name, and the spool on the way to it. */
#ifndef HR_OUTPUT_H
#define HR_OUTPUT_H

#include "runtime/core/base.h"
#include "runtime/profile/profile.h"

#include <limits.h>

/* Why a process gets a profile. A later reason replaces an earlier one. */
enum hr_reason { HR_NO_REASON, HR_IS_MARKED, HR_USES_OPENMP, HR_USES_MPI };

/* What all processes of one profile must agree on. */
struct hr_naming {
    char output[PATH_MAX];
    char run_id[64];
};

struct hr_world {
    int rank, size;
    bool speaks; /* Whether this process reports what is wrong for all of them. */
    const char *mpi_library;
    const struct hr_naming *naming; /* NULL for a process that is on its own. */
};

struct hr_ending {
    bool complete;
    bool last; /* Closes the window, and nothing is saved after it. */
    int exit_status;
    char text[64];
};

/* Names for a run that this process leads. `tag` goes before the extension, and may be empty. */
HR_EXPORT void hr_name_run(struct hr_naming *naming, const char *tag);

/* Names that each process of a launcher's job arrives at by itself. */
HR_EXPORT void hr_name_run_alone(struct hr_naming *naming, const char *tag);

/* Says at once what is wrong with the settings or the folder. */
void hr_output_choose(enum hr_reason reason, const struct hr_world *world);

/* Takes a snapshot and saves it in the spool. If `kept` is not NULL, the snapshot is left there. */
bool hr_output_save(const struct hr_ending *ending, struct hr_profile *kept);

/* Removes the spool; nothing is saved until the next hr_output_choose. */
void hr_output_withdraw(void);

/* In the process that made the spool, turns it into the profile with `headroom recover`. */
HR_EXPORT void hr_output_finish(void);

/* In the process that made the spool, removes it, as the profile is written. */
HR_EXPORT void hr_output_written(void);

/* Reports a failure to save, unless one was reported before. */
HR_EXPORT void hr_output_complain(const char *cause);

/* Whether the last snapshot is in the spool. */
HR_EXPORT bool hr_output_is_spooled(void);

int hr_output_rank(void);
const char *hr_output_quoted_spool(void);

#endif
