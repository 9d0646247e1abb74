/* What `headroom run` tells us in HEADROOM_RUN: "<process id>:<ledger>". The ledger, if there is
 * one, is a file in which processes list their spools. "any" asks for every program that works
 * for a while, and is how `headroom tune` finds a serial one under a script. */
#ifndef HR_RUN_COMMAND_H
#define HR_RUN_COMMAND_H

#include <stdbool.h>

/* Whether this is the process that it started, and is no shell or launcher. */
bool hr_is_launched_by_run(void);

/* Whether any program was asked for, and this one is a mere `mkdir` or the like. */
bool hr_is_too_slight(void);

/* Whether `headroom run` waits for this process. It then finishes the profile itself, which saves
 * starting a helper, and works when the program has closed its stderr. */
bool hr_run_finishes_profile(void);

/* Whether some process under it used MPI or OpenMP, which shows that it only started that one. */
bool hr_only_launched_others(void);

/* postproc/launch/ledger.h describes the records. */
void hr_ledger_add_spool(bool uses_mpi_or_openmp, const char *spool);
void hr_ledger_add_name(const char *spool, const char *output);
void hr_ledger_add_failure(const char *cause);

#endif
