/* The ledger is the file in which the processes under `headroom run` list their spools. Each record
 * is a letter and a text, ended by NUL:
 *
 *   P  a spool folder, from a process that uses MPI or OpenMP
 *   T  one from the command's own process, while it has used neither
 *   N  a spool folder, a slash and the name of its profile, where the folder's own does not give it
 *   F  why a profile could not be saved */
#ifndef HR_LAUNCH_LEDGER_H
#define HR_LAUNCH_LEDGER_H

#include <glib.h>

struct hr_ledger {
    char *path;     /* NULL if there is none. */
    int descriptor; /* Holds a lock, where there are locks, which shows that it is in use. */
};

/* Makes an empty one in the folder of `output`, which other nodes can reach, or else in TMPDIR. */
struct hr_ledger hr_ledger_open(const char *output);

/* The distinct texts of one letter, in the order of their records. */
GPtrArray *hr_ledger_texts(const char *path, char letter);

void hr_ledger_remove(struct hr_ledger *ledger);

/* Removes the ledger that a killed `headroom run` left beside a spool. */
void hr_ledger_remove_abandoned(const char *spool);

#endif
