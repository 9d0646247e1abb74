/* How an incomplete run ended. */
#ifndef HR_POSTPROC_ANALYSIS_MPI_ENDING_H
#define HR_POSTPROC_ANALYSIS_MPI_ENDING_H

#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/run.h"

enum hr_whereabouts { HR_INSIDE_CALL, HR_AFTER_CALL, HR_BEFORE_ANY_CALL, HR_AT_THE_END };

/* Ranks that were last seen at the same place. */
struct hr_last_call {
    struct hr_group_key key; /* The call's site. */
    enum hr_whereabouts whereabouts;
    const char *function; /* The MPI function, or NULL. */
    enum hr_state state;
    GArray *ranks;    /* int32_t, ascending */
    double longest_s; /* That one of them had been in its state; NaN if unknown. */
};

/* The run owns it. All is empty or NULL for a complete run. */
struct hr_run_ending {
    struct hr_groups *last_calls; /* struct hr_last_call, smallest group first: often the culprit */
    char *how;                    /* As in "MPI_Abort(3) on rank 1"; NULL if no rank knows. */
    char *missing_ranks;          /* As in "2-3,8", or NULL. */
    size_t missing_count;
};

const struct hr_run_ending *hr_ending_of(const struct hr_run_model *run);

/* Its waits then say nothing about its balance, or about who is late. */
bool hr_looks_hung(const struct hr_run_model *run);

/* What is wrong with a run that is not complete, as a heading. The caller frees it. */
char *hr_incomplete_title(const struct hr_run_model *run);

/* "rank 3" or "ranks 0-2,5", cut short if it is long. The caller frees it. */
char *hr_name_ranks(const GArray *ranks);

/* "in MPI_Recv", "in its own code after MPI_Send" and so on. The caller frees it. */
char *hr_last_call_text(const struct hr_last_call *call);

#endif
