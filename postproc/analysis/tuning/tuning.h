/* All that one `headroom tune` has found, for its report and for tuned.sh. It owns nothing. */
#ifndef HR_POSTPROC_ANALYSIS_TUNING_TUNING_H
#define HR_POSTPROC_ANALYSIS_TUNING_TUNING_H

#include "postproc/analysis/tuning/search.h"

struct hr_tuning {
    const char *command; /* The baseline's, quoted for a shell. */
    const char *folder;  /* As the user named it. */
    bool is_checked;     /* It has a --check. */
    const char *profile; /* NULL if there is none. */
    double profiled_s;   /* Its elapsed time, or NaN. With MPI, that starts at MPI_Init. */
    double total_s;      /* Likewise, from the start of the process. */
    bool has_layouts;
    const GPtrArray *tried;   /* struct hr_candidate */
    const GPtrArray *absent;  /* The names of those that lack a library. */
    const GPtrArray *skipped; /* A sentence for each other that --try named in vain. */
    const struct hr_search_result *result;
    double budget_s;
    double run_s; /* What one run, with its check, takes; NaN if none has ended. */

    /* Of the winner, or NULL. */
    char **best_settings;         /* With whole values, where a setting adds to the user's list. */
    const char *best_lost_line;   /* One that the baseline always prints, if there is no check. */
    const char *best_command;     /* Only if there are layouts. */
    int best_ranks, best_threads; /* Likewise, and else 0. */
};

#endif
