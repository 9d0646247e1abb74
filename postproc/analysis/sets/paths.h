/* The call paths of several runs as one tree, and the places in it that explain a difference. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_PATHS_H
#define HR_POSTPROC_ANALYSIS_SETS_PATHS_H

#include "postproc/analysis/sets/repeats.h"

/* The root comes first, and a path after its caller. Times include callees, but a wait counts only
 * in its own path: it is the symptom of a change that lies elsewhere. */
struct hr_shared_path {
    const struct hr_program_part *part;
    uint32_t caller;

    /* For hr_find_explaining_paths, the caller sets these, */
    double before_s, after_s;
    bool stands_out; /* The difference is large enough to name. */
    /* and gets this. */
    bool explains;
};

/* Every path that some run of the sets has, as struct hr_shared_path. The caller frees it. */
GArray *hr_share_paths(GPtrArray *const *sets, size_t count);

/* Why a set of repeats has no paths; NULL if one of them has. */
const char *hr_no_paths_because(const GPtrArray *repeats);

/* A change shows in every caller of the place where it happened. This marks the innermost paths
 * that stand out, except that one which changed as a whole stands for its callees. */
void hr_find_explaining_paths(GArray *paths);

static inline struct hr_shared_path *hr_path_at(const GArray *paths, size_t index) {
    return &g_array_index(paths, struct hr_shared_path, index);
}

/* "main;solve;dot", or for people "… > solve > dot". The caller frees them. */
char *hr_whole_path(const GArray *paths, size_t index);
char *hr_brief_path(const GArray *paths, size_t index);
/* As that, without the last function; NULL for an outermost one. */
char *hr_nearest_callers(const GArray *paths, size_t index);

#endif
