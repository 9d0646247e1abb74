/* The views of `headroom scaling`. Each takes a struct hr_study. */
#ifndef HR_POSTPROC_VIEWS_SCALING_VIEWS_H
#define HR_POSTPROC_VIEWS_SCALING_VIEWS_H

#include "postproc/analysis/sets/study.h"
#include "postproc/document/document.h"

void hr_scaling_advice(const void *study, struct hr_document *document);
void hr_scaling_speedup(const void *study, struct hr_document *document);
void hr_scaling_fits(const void *study, struct hr_document *document);
void hr_scaling_efficiency(const void *study, struct hr_document *document);
void hr_scaling_losses(const void *study, struct hr_document *document);
void hr_scaling_placement(const void *study, struct hr_document *document);
void hr_scaling_topology(const void *study, struct hr_document *document);

/* Parts of the view of losses. The columns say what each of `parts` loses, and sort by that. */
void hr_add_path_losses(const struct hr_study *study, struct hr_document *document);
void hr_add_loss_columns(struct hr_section *table, const struct hr_study *study,
                         const struct hr_program_part **parts, const char *time_help);

/* The column that names a point. */
extern const struct hr_field hr_layout_field;

/* Laws are not followed beyond this multiple of the largest count that was measured. */
enum { HR_FURTHEST_PREDICTION = 4 };

/* Whether two digits would put some point's efficiency on the wrong side of the target. */
bool hr_needs_fine_efficiencies(const struct hr_study *study);

/* Parts of the advice: notes on what could make the runs misleading, and the table of failures. */
void hr_tell_of_work(struct hr_section *record, const struct hr_study *study);
void hr_tell_of_failures(struct hr_section *record, const struct hr_study *study);
void hr_warn_of_runs(struct hr_section *record, const struct hr_study *study);
void hr_add_failed_points(const struct hr_study *study, struct hr_document *document);

const char *hr_law_title(enum hr_law law);

#endif
