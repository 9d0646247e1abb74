/* One rank's threads as they would run on free cores. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_FREE_TEAM_H
#define HR_POSTPROC_ANALYSIS_RUN_FREE_TEAM_H

#include "postproc/analysis/run/contention.h"
#include "postproc/analysis/run/run.h"

struct hr_free_team {
    struct hr_worker rank; /* Its time outside MPI. */
    double undecided_s;    /* Waits that are left out of that, and may be the program's own. */
};

/* Sets the states outside MPI of `free_threads`, which are parallel to the rank's, for those that
 * enter the efficiencies. `serial_s` is the main thread's useful time outside OpenMP's regions. */
struct hr_free_team hr_free_the_team(const struct hr_run_model *run, const struct hr_run_rank *rank,
                                     double serial_s, struct hr_run_thread *free_threads);

#endif
