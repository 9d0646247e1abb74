/* Each rank's work by stretch, region and thread, and the wall time that the rank saves without a
 * part of it. Private to this folder. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_TEAMS_H
#define HR_POSTPROC_ANALYSIS_PATHS_TEAMS_H

#include "postproc/analysis/paths/savings.h"

/* Wall time of a rank in one stretch of order.h. */
struct hr_stretch_time {
    double work_s, wait_s; /* Waiting is for other ranks. Transfers and MPI-IO are work. */
};

struct hr_teams {
    const struct hr_call_tree *tree;
    const struct hr_run_model *timed; /* Gives the threads' states and the elapsed time. */
    double sample_s;                  /* What one sample stands for. */
    double unseen_work_s; /* The most useful time that samples missed on a main thread. */
    size_t stretch_count;
    struct hr_stretch_time *times; /* For each rank, those of all stretches. */
    struct hr_team_work *work;     /* Private. */
};

struct hr_teams *hr_teams_new(const struct hr_call_tree *tree, const struct hr_run_model *timed);
void hr_teams_free(struct hr_teams *teams);

/* Adds to `saved`, whose rows are struct hr_saved, what a rank saves without each subject in the
 * stretches whose bits are set. */
void hr_add_rank_savings(const struct hr_teams *teams, size_t rank, uint32_t stretches,
                         struct hr_by_subject *saved);

#endif
