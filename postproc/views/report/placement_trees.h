/* The two trees of the placement view. */
#ifndef HR_POSTPROC_VIEWS_REPORT_PLACEMENT_TREES_H
#define HR_POSTPROC_VIEWS_REPORT_PLACEMENT_TREES_H

#include "postproc/analysis/machine/placement.h"
#include "postproc/document/document.h"

/* Whether there is a node of that index and the table is to list it. Notes any that are left out.
 */
bool hr_has_room_for_node(const struct hr_run_model *run, struct hr_section *table, size_t node,
                          size_t max_rows);

/* Node, socket, NUMA domain, core, PU, thread. */
void hr_add_topology_tree(const struct hr_run_model *run, struct hr_document *document);

/* Node, rank, thread, PU. */
void hr_add_thread_tree(const struct hr_run_model *run, struct hr_document *document);

#endif
