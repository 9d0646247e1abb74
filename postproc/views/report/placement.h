/* The parts of the placement view that `headroom scaling` shows too. */
#ifndef HR_POSTPROC_VIEWS_REPORT_PLACEMENT_H
#define HR_POSTPROC_VIEWS_REPORT_PLACEMENT_H

#include "postproc/analysis/machine/placement.h"
#include "postproc/views/report/views.h"

/* Stability, migrations and cores. The first row's reason for unknown values stands for all. */
void hr_add_placement_columns(struct hr_section *section, const struct hr_placement *placements);

/* Node, socket, NUMA domain, core, PU, thread. */
struct hr_section *hr_add_topology_tree(const struct hr_run_model *run,
                                        const struct hr_view_options *options,
                                        struct hr_document *document);
/* Node, rank, thread, PU. */
struct hr_section *hr_add_thread_tree(const struct hr_run_model *run,
                                      const struct hr_view_options *options,
                                      struct hr_document *document);

/* Says so if a table stops before the last node. */
void hr_note_unlisted_nodes(struct hr_section *table, const struct hr_placement *placement,
                            size_t listed);

#endif
