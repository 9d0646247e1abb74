/* The command that is tuned, and how to start it with a choice of candidates. */
#ifndef HR_POSTPROC_LAUNCH_TUNE_SUBJECT_H
#define HR_POSTPROC_LAUNCH_TUNE_SUBJECT_H

#include "postproc/analysis/tuning/candidates.h"
#include "postproc/launch/sweep/launcher.h"

/* The values of the options that `sweep` has too. Any may be NULL. */
struct hr_layout_options {
    char *ranks, *threads, *cores, *launcher;
};

typedef struct hr_subject {
    const char *const *command;
    GArray *layouts; /* struct hr_job_layout; NULL if the command runs just as it was given. */
    struct hr_job_layout baseline;
    struct hr_launcher launcher;
    GPtrArray *tried; /* struct hr_candidate, to which the bits of a choice refer. */
} hr_subject;

/* Also takes Headroom out of this process's LD_PRELOAD, so that runs are timed without it. */
bool hr_subject_init(struct hr_subject *subject, const char *const *command,
                     const struct hr_layout_options *options, struct hr_error *error);
void hr_subject_clear(struct hr_subject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hr_subject, hr_subject_clear)

/* The caller frees the results of all that follow. */

/* A layout other than the baseline's, as a candidate. */
struct hr_candidate *hr_layout_candidate(const struct hr_subject *subject,
                                         struct hr_job_layout layout);
struct hr_job_layout hr_layout_of(const struct hr_subject *subject, hr_choice choice);

GStrv hr_command_of(const struct hr_subject *subject, hr_choice choice);
/* What it sets or adds to. */
GStrv hr_settings_of(const struct hr_subject *subject, hr_choice choice);
/* The whole environment, in which launchers are told to pass the settings on to other nodes. */
GStrv hr_environment_of(const struct hr_subject *subject, hr_choice choice);

#endif
