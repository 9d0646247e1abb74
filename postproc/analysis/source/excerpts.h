/* The stretches of source text that are worth showing: those around hot lines, around calls of
 * libraries, MPI and the kernel that take time, and around the calls that lead there. */
#ifndef HR_POSTPROC_ANALYSIS_SOURCE_EXCERPTS_H
#define HR_POSTPROC_ANALYSIS_SOURCE_EXCERPTS_H

#include "postproc/analysis/source/line_costs.h"
#include "postproc/analysis/source/search.h"

struct hr_excerpt_file {
    const struct hr_costed_file *costs;
    struct hr_found_source found;
    double weight; /* That of its chosen lines. */
};

struct hr_excerpt {
    const struct hr_excerpt_file *file; /* Its text was found. */
    int first_line, last_line;
    const struct hr_line_cost *hottest;
    double weight; /* The sum of the shares that end on its chosen lines. */
};

typedef struct hr_excerpts {
    struct hr_line_costs costs;
    /* What the shares are of: all sampled CPU time, that with the blocked time, and all ranks'
     * time. */
    double cpu_s, thread_s, rank_time_s;
    GPtrArray *files; /* struct hr_excerpt_file, by falling weight */
    GArray *excerpts; /* struct hr_excerpt, likewise */
} hr_excerpts;

struct hr_excerpts *hr_excerpts_new(const struct hr_run_model *run, double rank_time_s,
                                    const struct hr_source_wishes *wishes);
void hr_excerpts_free(struct hr_excerpts *excerpts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_excerpts, hr_excerpts_free)

/* A line as valid UTF-8 of a bounded length, without tabs or control characters. The caller frees
 * it. */
char *hr_presentable_line(const struct hr_source_text *text, int line);

#endif
