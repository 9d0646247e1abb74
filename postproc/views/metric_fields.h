/* The names and meanings of the efficiencies and speedups, for the views of every command. */
#ifndef HR_POSTPROC_VIEWS_METRIC_FIELDS_H
#define HR_POSTPROC_VIEWS_METRIC_FIELDS_H

#include "postproc/analysis/run/efficiency.h"
#include "postproc/document/document.h"

struct hr_field hr_describe_efficiency(enum hr_efficiency_id id, bool uses_mpi);
extern const struct hr_field hr_speedup_fields[HR_SPEEDUP_COUNT];

/* For a tree of several runs, which are struct hr_digest. A branch does not apply if none of them
 * has MPI, threads or a second node. */
bool hr_efficiency_applies(const GPtrArray *runs, enum hr_efficiency_id id);
extern const struct hr_field hr_applies_field;
bool hr_any_uses_mpi(const GPtrArray *runs);

#endif
