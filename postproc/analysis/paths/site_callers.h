/* On whose behalf an MPI call site is used, where the site alone does not tell: it lies in a
 * wrapper that several places call, or in a library. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_SITE_CALLERS_H
#define HR_POSTPROC_ANALYSIS_PATHS_SITE_CALLERS_H

#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/run.h"

/* Summed over ranks. */
struct hr_site_caller {
    /* The innermost call in user code at which the site's paths differ. */
    struct hr_group_key key;
    struct hr_group_key site; /* Its tag is the MPI function's id. */
    double time_s;
    double rank_s;                /* The same with hr_mpi_weight. */
    double transfer_s, waiting_s; /* In the proportions that the site has on each rank. */
};

/* struct hr_site_caller, by falling time. Computed on first use and freed with the run. */
const struct hr_groups *hr_site_callers_of(const struct hr_run_model *run);

/* The caller of a site in which the double at `member_offset` is largest, or NULL. */
const struct hr_site_caller *hr_main_site_caller(const struct hr_run_model *run,
                                                 struct hr_group_key site, size_t member_offset);

#endif
