/* The views of `headroom report`. Each adds its sections to a document, even where the profile has
 * nothing for them, so that JSON always has the same keys. Section keys are unique over all views.
 */
#ifndef HR_POSTPROC_VIEWS_REPORT_VIEWS_H
#define HR_POSTPROC_VIEWS_REPORT_VIEWS_H

#include "postproc/analysis/run/run.h"
#include "postproc/document/document.h"

void hr_view_findings(const struct hr_run_model *run, struct hr_document *document);
void hr_view_ending(const struct hr_run_model *run, struct hr_document *document);
void hr_view_ranks(const struct hr_run_model *run, struct hr_document *document);
void hr_view_threads(const struct hr_run_model *run, struct hr_document *document);
void hr_view_mpi(const struct hr_run_model *run, struct hr_document *document);
void hr_view_waits(const struct hr_run_model *run, struct hr_document *document);
void hr_view_traffic(const struct hr_run_model *run, struct hr_document *document);
void hr_view_regions(const struct hr_run_model *run, struct hr_document *document);
void hr_view_timeline(const struct hr_run_model *run, struct hr_document *document);
void hr_view_phases(const struct hr_run_model *run, struct hr_document *document);
void hr_view_counters(const struct hr_run_model *run, struct hr_document *document);
void hr_view_efficiency(const struct hr_run_model *run, struct hr_document *document);
void hr_view_functions(const struct hr_run_model *run, struct hr_document *document);
void hr_view_lines(const struct hr_run_model *run, struct hr_document *document);
void hr_view_placement(const struct hr_run_model *run, struct hr_document *document);
void hr_view_build(const struct hr_run_model *run, struct hr_document *document);
void hr_view_experiment(const struct hr_run_model *run, struct hr_document *document);
void hr_view_loops(const struct hr_run_model *run, struct hr_document *document);
void hr_view_counts(const struct hr_run_model *run, struct hr_document *document);

/* One screen, made of the tops of other views. */
void hr_view_summary(const struct hr_run_model *run, struct hr_document *document);

/* Parts of views that the summary uses too. */
void hr_add_efficiency_tree(const struct hr_run_model *run, struct hr_document *document);
void hr_add_extreme_ranks(const struct hr_run_model *run, struct hr_document *document);
struct hr_section *hr_add_mpi_functions(const struct hr_run_model *run,
                                        struct hr_document *document);
struct hr_section *hr_add_phases(const struct hr_run_model *run, struct hr_document *document,
                                 bool with_trees);
/* For text: a line that says that the run is incomplete, if it is. */
void hr_add_incomplete_warning(const struct hr_run_model *run, struct hr_document *document);

#endif
