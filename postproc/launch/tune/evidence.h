/* Signs that a run which exited with 0 did not do the baseline's work. Fortran's STOP, for one,
 * exits with 0 whatever went wrong. */
#ifndef HR_POSTPROC_LAUNCH_TUNE_EVIDENCE_H
#define HR_POSTPROC_LAUNCH_TUNE_EVIDENCE_H

#include <glib.h>

/* The files that hold the standard output of a run, and of two runs of the baseline. */
struct hr_outputs {
    const char *run, *first, *baseline;
};

/* The caller frees the results of all that follow. */

/* The baseline's last line, if the run printed nothing like it near its end; or NULL. Numbers do
 * not count, nor do words in which the two runs of the baseline differ. */
char *hr_missing_ending(struct hr_outputs outputs);

/* The last line that both runs of the baseline printed, to the letter, and the run did not. */
char *hr_missing_line(struct hr_outputs outputs);

/* Of the files that a shell command names, those that exist, each with its time of change. */
GHashTable *hr_stamp_named_files(const char *command);

/* The names of those that have been written, or made, since `stamps` was taken. */
GStrv hr_written_files(const char *command, GHashTable *stamps);

#endif
