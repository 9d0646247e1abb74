/* Costs loop bodies with llvm-mca, many in each call and several calls at once. */
#ifndef HR_POSTPROC_ISA_MCA_H
#define HR_POSTPROC_ISA_MCA_H

#include "runtime/format/error.h"

#include <glib.h>

/* It owns its pointers. */
struct hr_mca_job {
    char *assembly;
    int effort;   /* About how many instructions to simulate. */
    bool explain; /* Whether to fill in what follows `cycles`. */

    double cycles;          /* For one pass in a steady state; NaN if the model cannot run it. */
    double dispatch_cycles; /* What decoding and dispatching it takes alone. */
    char *resource;         /* The busiest execution unit, as LLVM names it. */
    double resource_cycles;
    double *line_cycles; /* What each line adds to those. */
};

void hr_mca_job_free(struct hr_mca_job *job);

/* The path of llvm-mca or NULL. The caller frees it. */
char *hr_mca_find(void);

/* Whether that llvm-mca works and has a model of this name. */
bool hr_mca_knows(const char *program, const char *model, struct hr_error *error);

/* `jobs` holds pointers to struct hr_mca_job. */
void hr_mca_run(const char *program, const char *model, GPtrArray *jobs);

/* Whether a call for jobs could not start or was killed, so that another try might cost more. */
bool hr_mca_was_hindered(void);

/* How many hr_mca_run would simulate for these jobs. */
size_t hr_mca_instructions(const GPtrArray *jobs);

#endif
