/* The views of `headroom report`. Each adds its sections to a document, even where the profile has
 * nothing for them, so that JSON always has the same keys. Section keys are unique over all views.
 */
#ifndef HR_POSTPROC_VIEWS_REPORT_VIEWS_H
#define HR_POSTPROC_VIEWS_REPORT_VIEWS_H

#include "postproc/analysis/run/run.h"
#include "postproc/document/document.h"

/* The tables of views/flames.h: a page needs them to be small, and an export to be whole. */
enum hr_flame_tables { HR_NO_FLAMES, HR_PAGE_FLAMES, HR_WHOLE_FLAMES };

/* What the user chose to see. */
struct hr_view_options {
    enum hr_flame_tables flames;
    bool counts_by_name;       /* Else the counts view sorts by hits. */
    bool idle_cores;           /* Each has a row of its own. */
    bool every_node;           /* Else a table that has many rows for each node stops early. */
    bool without_source;       /* No source text is read. */
    char *const *source_trees; /* Folders to look for it in, or NULL. */
    bool forces_source;        /* Files there are shown even if they have changed. */
    const struct hr_run_rank *only_rank; /* For call paths; NULL for all ranks. */
    const bool *chosen_functions;        /* NULL, or a flag for each callee of the call tree. */
    bool every_path;                     /* Else the call tree has only the main ones. */
    bool is_for_people;                  /* Names may be shortened, and deep trees flattened. */
};

/* Some tables of a view that are computed together. It has one of the two functions. */
struct hr_view_part {
    const char *tables; /* Their keys, separated by spaces, so that --table computes no others. */
    unsigned reads;     /* The bits of enum hr_reading that its analyses need. */
    void (*add)(const struct hr_run_model *run, struct hr_document *document);
    void (*add_with_options)(const struct hr_run_model *run, const struct hr_view_options *options,
                             struct hr_document *document);
};

enum { HR_MAX_VIEW_PARTS = 5 };

struct hr_report_view {
    const char *name, *summary;
    struct hr_view_part parts[HR_MAX_VIEW_PARTS];
    const char *csv_table; /* What CSV writes of it, if not its first table. */
};

/* It starts with the summary, and ends with {0}. */
extern const struct hr_report_view hr_report_views[];

void hr_view_findings(const struct hr_run_model *run, struct hr_document *document);
void hr_view_ending(const struct hr_run_model *run, struct hr_document *document);
/* What heads a page of any view, if the run is not complete. */
void hr_add_ending_alarm(const struct hr_run_model *run, struct hr_document *document);
void hr_view_ranks(const struct hr_run_model *run, struct hr_document *document);
void hr_view_threads(const struct hr_run_model *run, struct hr_document *document);
void hr_view_mpi(const struct hr_run_model *run, struct hr_document *document);
void hr_view_waits(const struct hr_run_model *run, struct hr_document *document);
void hr_view_traffic(const struct hr_run_model *run, struct hr_document *document);
void hr_view_regions(const struct hr_run_model *run, struct hr_document *document);
void hr_view_timeline(const struct hr_run_model *run, struct hr_document *document);
void hr_view_memory(const struct hr_run_model *run, struct hr_document *document);
void hr_view_page_faults(const struct hr_run_model *run, struct hr_document *document);
void hr_view_phases(const struct hr_run_model *run, struct hr_document *document);
void hr_view_system(const struct hr_run_model *run, struct hr_document *document);
void hr_view_counters(const struct hr_run_model *run, struct hr_document *document);
void hr_view_run(const struct hr_run_model *run, struct hr_document *document);
void hr_view_efficiency(const struct hr_run_model *run, struct hr_document *document);
void hr_view_free_cores(const struct hr_run_model *run, struct hr_document *document);
void hr_view_unseen(const struct hr_run_model *run, struct hr_document *document);
void hr_view_wait_causes(const struct hr_run_model *run, struct hr_document *document);
void hr_view_states(const struct hr_run_model *run, struct hr_document *document);
void hr_view_functions(const struct hr_run_model *run, struct hr_document *document);
void hr_view_calls(const struct hr_run_model *run, const struct hr_view_options *options,
                   struct hr_document *document);
void hr_view_lines(const struct hr_run_model *run, struct hr_document *document);
void hr_view_source(const struct hr_run_model *run, const struct hr_view_options *options,
                    struct hr_document *document);
void hr_view_placement(const struct hr_run_model *run, const struct hr_view_options *options,
                       struct hr_document *document);
void hr_view_flames(const struct hr_run_model *run, const struct hr_view_options *options,
                    struct hr_document *document);
void hr_view_build(const struct hr_run_model *run, struct hr_document *document);
void hr_view_experiment(const struct hr_run_model *run, struct hr_document *document);
void hr_view_loops(const struct hr_run_model *run, struct hr_document *document);
void hr_view_counts(const struct hr_run_model *run, const struct hr_view_options *options,
                    struct hr_document *document);

/* One screen, made of the tops of other views. */
void hr_view_summary(const struct hr_run_model *run, const struct hr_view_options *options,
                     struct hr_document *document);

/* By enum hr_memory_cost. */
extern const struct hr_field hr_memory_cost_fields[];

/* Tables that the summary shows too. */
enum hr_detail { HR_IN_FULL, HR_IN_BRIEF };
void hr_add_findings(const struct hr_run_model *run, enum hr_detail detail,
                     struct hr_document *document);
void hr_add_last_calls(const struct hr_run_model *run, enum hr_detail detail,
                       struct hr_document *document);
void hr_add_speedups(const struct hr_run_model *run, enum hr_detail detail,
                     struct hr_document *document);
void hr_add_regions(const struct hr_run_model *run, enum hr_detail detail,
                    struct hr_document *document);
void hr_add_mpi_functions(const struct hr_run_model *run, enum hr_detail detail,
                          struct hr_document *document);
void hr_add_phases(const struct hr_run_model *run, enum hr_detail detail,
                   struct hr_document *document);
void hr_add_memory_line(const struct hr_run_model *run, struct hr_section *prose);
void hr_add_useful_time_line(const struct hr_run_model *run, struct hr_document *document);
struct hr_section *hr_add_efficiency_tree(const struct hr_run_model *run,
                                          struct hr_document *document);
void hr_add_extreme_ranks(const struct hr_run_model *run, struct hr_document *document);

/* A part of the system view. */
void hr_add_files(const struct hr_run_model *run, struct hr_document *document);

/* Tables that `headroom compare` sets side by side. */
struct hr_section *hr_add_build(const struct hr_run_model *run, struct hr_document *document);
struct hr_section *hr_add_sources(const struct hr_run_model *run, struct hr_document *document);
struct hr_section *hr_add_experiment(const struct hr_run_model *run, struct hr_document *document);
struct hr_section *hr_add_loop_metrics(const struct hr_run_model *run,
                                       struct hr_document *document);
/* Every run has the same rows. */
struct hr_section *hr_add_loop_profiles(const struct hr_run_model *run,
                                        struct hr_document *document);

/* For text: a line that says that the run is incomplete, if it is. */
void hr_add_incomplete_warning(const struct hr_run_model *run, struct hr_document *document);

#endif
