/* The two trees of the placement view. */
#ifndef HR_REPORT_PLACEMENT_TREES_H
#define HR_REPORT_PLACEMENT_TREES_H

#include "postproc/machine/placement.h"
#include "postproc/view/document.h"

/* Node, socket, NUMA domain, core, PU, thread. */
void hr_add_topology_tree(const struct hr_run_model *run, struct hr_document *document);

/* Node, rank, thread, PU. */
void hr_add_thread_tree(const struct hr_run_model *run, struct hr_document *document);

#endif
