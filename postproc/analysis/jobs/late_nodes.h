/* Nodes that are late in more jobs than chance and the programs explain. */
#ifndef HR_POSTPROC_ANALYSIS_JOBS_LATE_NODES_H
#define HR_POSTPROC_ANALYSIS_JOBS_LATE_NODES_H

#include "postproc/analysis/jobs/job.h"

struct hr_node_record {
    const char *cluster, *host;
    size_t runs, late_runs;
    double expected_runs; /* In how many a sound node would be late. */
    double delay;         /* Its mean lead in work where it was late, as a share of the run. */
    bool is_suspect;
};

/* A struct hr_node_record for each node that shared a run with others: suspects first, and then by
 * how much more often than expected they were late. */
GArray *hr_judge_nodes(const GPtrArray *jobs);

#endif
