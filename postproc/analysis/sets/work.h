/* Whether the points of a scaling study do the same work, as far as their profiles tell. */
#ifndef HR_POSTPROC_ANALYSIS_SETS_WORK_H
#define HR_POSTPROC_ANALYSIS_SETS_WORK_H

#include <stdbool.h>
#include <stddef.h>

enum hr_work_kind {
    HR_WORK_SAME, /* Nothing says otherwise. */
    /* The effort grows with the threads and no argument explains it. Either the program sizes its
     * problem itself, or its threads slow each other down. */
    HR_WORK_MAY_GROW,
    HR_WORK_GROWS,   /* A size in the command grows in step with the threads, as does the effort. */
    HR_WORK_CHANGES, /* The effort follows a size that is not in step with the threads. */
};

struct hr_work {
    enum hr_work_kind kind;
    bool counts_instructions; /* The effort is useful instructions, or else useful time. */
    bool commands_differ;     /* From point to point, in more than counts of ranks and threads. */
    /* Between the points with the least and the most of the size, or else the first and last: */
    const struct hr_point *from, *to;
    double from_size, to_size, effort_growth;
};

/* The points need their repeats and p. */
struct hr_work hr_judge_work(const struct hr_point *points, size_t count);

/* Whether the effort grows too little for work that is in step with the threads. */
bool hr_work_falls_short(const struct hr_work *work);
/* Whether it grows by much more. */
bool hr_work_overshoots(const struct hr_work *work);

#endif
