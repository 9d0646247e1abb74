/* The time that belongs in the margin of each source line: its own, that of what it calls, and
 * its waits. */
#ifndef HR_POSTPROC_ANALYSIS_SOURCE_LINE_COSTS_H
#define HR_POSTPROC_ANALYSIS_SOURCE_LINE_COSTS_H

#include "postproc/analysis/code/catalogue.h"

/* One text of a source file. Two modules that were built from different texts have one each. */
struct hr_costed_file {
    struct hr_source_file recorded; /* HR_SOURCE_UNREAD if the profile has no row for it. */
    GHashTable *lines;              /* From its number to struct hr_line_cost. */
};

/* Times are summed over threads and ranks. A line that recurs on a path counts once. */
struct hr_line_cost {
    const struct hr_costed_file *file;
    int line;
    const struct hr_routine *routine; /* Of the first address that was seen on it. */
    double self_s;                    /* Sampled CPU time, */
    double callee_s;                  /* and that in what it calls, outside MPI. */
    double mpi_s;                     /* Wall time in MPI calls, at any depth below it. */
    double mpi_rank_s;                /* The same with hr_mpi_weight. */
    double blocked_s;                 /* Sampled time off the CPU outside MPI, likewise. */
    /* Parts of the last two and of `callee_s` for which it is the last line of user code. */
    double library_s, mpi_site_s, blocked_site_s;
    bool is_wanted; /* It has code of a function that the user asked for. */
    int on_path;    /* For the walk over the paths. */
};

struct hr_line_costs {
    GPtrArray *files; /* struct hr_costed_file. The caller frees it, before the run. */
    double blocked_s; /* On all paths, with a line or without. */
};

/* It needs samples and paths. Without paths, `callee_s` and `blocked_s` are 0, and MPI time stays
 * at its call sites. `wanted` is NULL, or has a flag for each routine of the catalogue. */
struct hr_line_costs hr_line_costs(const struct hr_run_model *run, const bool *wanted);

#endif
