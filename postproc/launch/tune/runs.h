/* Makes the runs of one sitting, checks them, and shows the progress. */
#ifndef HR_POSTPROC_LAUNCH_TUNE_RUNS_H
#define HR_POSTPROC_LAUNCH_TUNE_RUNS_H

#include "postproc/analysis/tuning/stopwatch.h"
#include "postproc/launch/tune/subject.h"

#define HR_PROFILE_NAME "profile.h5"

struct hr_sitting {
    const struct hr_subject *subject;
    const char *folder;
    const char *input, *check; /* May be NULL. */
    gint64 start_us;
    double budget_s;

    double check_s;        /* What the latest check of the baseline took. */
    GStrv checked_files;   /* Those that the check names, and the baseline writes. */
    GSList *doubted;       /* The timings that have failed since the last run that did not. */
    bool is_broken;        /* The baseline failed, or the journal cannot be written, */
    struct hr_error error; /* and then this says so. */
};

/* Profiles the baseline, and starts the journal. False if it did not end well, or in time. */
bool hr_make_first_run(struct hr_sitting *sitting);

/* After a first run that did not see the work: profiles every program that the command starts, and
 * keeps the busiest. False if that is not worth a run, or fails. */
bool hr_profile_serial_programs(struct hr_sitting *sitting);

/* A line that the baseline prints each time and this choice did not, or NULL. The caller frees it.
 */
char *hr_line_lost_by(const struct hr_sitting *sitting, hr_choice choice);

struct hr_runner hr_runner_of(struct hr_sitting *sitting);

/* If the last runs failed, sees whether the baseline, which takes `run_s`, still works. */
void hr_end_sitting(struct hr_sitting *sitting, double run_s);

#endif
