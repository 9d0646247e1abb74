/* Which start of a job a rank belongs to, learnt from its launcher and with no message. */
#ifndef HR_LAUNCH_H
#define HR_LAUNCH_H

#include "runtime/base/base.h"

struct hr_launch_id {
    uint64_t hash; /* The same in all ranks, and another in any job that runs at the same time. */
    bool by_srun;  /* Only then do all ranks have the same Slurm job and step. */
};

/* Under an unknown launcher, only the children of one process get the same id. */
struct hr_launch_id hr_identify_launch(int rank);

/* An id for a process that is on its own. */
uint64_t hr_identify_process(void);

#endif
