/* The cores of the Slurm allocation that this process runs in. */
#ifndef HR_POSTPROC_LAUNCH_SWEEP_ALLOCATION_H
#define HR_POSTPROC_LAUNCH_SWEEP_ALLOCATION_H

#include "postproc/launch/sweep/plan.h"

struct hr_job_allocation {
    bool exists;
    /* How many of Slurm's CPUs make a core: more than 1 where it hands out hardware threads. */
    int cpus_per_core;
};

/* Asks Slurm, since the shell of an allocation may be on a node of another kind. */
struct hr_job_allocation hr_find_allocation(void);

/* Whether the allocation holds a layout only if its threads share cores. */
bool hr_needs_hardware_threads(const struct hr_job_allocation *allocation,
                               struct hr_job_layout layout);

#endif
