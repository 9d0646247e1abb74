/* A set of runs as points of a scaling curve. docs/scaling.md has the definitions. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_STUDY_H
#define HR_POSTPROC_ANALYSIS_SETS_STUDY_H

#include "postproc/analysis/sets/collect.h"
#include "postproc/analysis/sets/repeats.h"
#include "postproc/analysis/sets/work.h"
#include "postproc/util/laws.h"

/* The runs of one layout. */
struct hr_point {
    const char *layout;
    int ranks, threads; /* Threads of all ranks. */
    GPtrArray *repeats;
    size_t failures; /* Further runs, which failed. */
    struct hr_series elapsed;
    double p;    /* Its threads over those of the first point. */
    double work; /* Its work over that of the first point: 1, or for weak scaling p. */
    double speedup, efficiency;
    const struct hr_point *fastest; /* Of the points with as many threads. */
};

enum { HR_LAW_COUNT = 2 };

/* Beyond this, a law does not describe the points. */
#define HR_LARGEST_MISFIT 0.05

enum hr_scaling { HR_SCALING_UNSAID, HR_SCALING_STRONG, HR_SCALING_WEAK };

typedef struct hr_study {
    enum hr_scaling said; /* By the user. */
    double target_efficiency;
    GArray *predicted_threads; /* int; may be NULL for the default. Owned. */

    bool weak;
    struct hr_work work;
    GArray *failed_points;   /* struct hr_failed_point */
    GPtrArray *runs;         /* Every struct hr_digest that is used. */
    struct hr_point *points; /* By threads, and then by threads in a rank. */
    size_t point_count;
    GPtrArray **sets;     /* Each point's repeats, */
    const char **layouts; /* and its layout, ending with NULL. */

    size_t thread_counts; /* Distinct ones. The fits have the fastest layout of each. */
    struct hr_fit fits[HR_LAW_COUNT];
    size_t fit_count;
    const struct hr_fit *preferred; /* NULL if the points are too few, or the work is in doubt. */
} hr_study;

/* Fills all but the first three members. Points into the collection, and skips its failed runs. */
bool hr_study_build(struct hr_study *study, struct hr_collection *collection,
                    struct hr_error *error);
void hr_study_clear(struct hr_study *study);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hr_study, hr_study_clear)

static inline const struct hr_point *hr_last_point(const struct hr_study *study) {
    return &study->points[study->point_count - 1];
}

/* Whether the points may do different work, though the study has to take it for the same. */
static inline bool hr_work_is_in_doubt(const struct hr_study *study) {
    return study->said == HR_SCALING_UNSAID && !study->weak && study->work.kind != HR_WORK_SAME;
}

/* Whether they do, so that no point can be set against another. */
static inline bool hr_work_is_unlike(const struct hr_study *study) {
    return hr_work_is_in_doubt(study) && study->work.kind == HR_WORK_CHANGES;
}

/* Nothing is concluded from a law that does not. `fit` may be NULL. */
static inline bool hr_law_holds(const struct hr_fit *fit) {
    return fit && fit->misfit <= HR_LARGEST_MISFIT;
}

/* The elapsed time that a law predicts. */
struct hr_estimate hr_predict_elapsed(const struct hr_study *study, const struct hr_fit *fit,
                                      double threads);

/* The speedup of a run with this many threads and this elapsed time. */
double hr_speedup_at(const struct hr_study *study, double threads, double elapsed_s);

#endif
