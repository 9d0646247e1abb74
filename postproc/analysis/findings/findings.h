/* What to change in a run, best first. docs/report.md lists the kinds and how they rank. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_FINDINGS_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_FINDINGS_H

#include "postproc/analysis/run/place.h"
#include "postproc/analysis/run/run.h"

#define HR_READ_FOR_FINDINGS (HR_READ_ALL & ~HR_READ_TIMELINE)

/* What a finding rests on. Each tier ranks above the next, whatever the speedups. */
enum hr_tier {
    HR_TIER_ALARM,    /* The run did not end well, or cannot be judged. */
    HR_TIER_MEASURED, /* A loss that was measured, or a build without optimisation. */
    HR_TIER_HEALTHY,  /* Says that there is none, or that some work was not seen. */
    HR_TIER_CHECK,    /* A failed check whose cost is unknown. */
    HR_TIER_CAVEAT,   /* A reason to doubt the figures. */
    HR_TIER_COUNT
};

/* Which seconds a finding's speedup comes from, so that findings can be taken together. Findings of
 * one sort must claim different seconds. */
enum hr_saving {
    HR_SAVES_UNSTATED,     /* They may be any other finding's, so it adds nothing to those. */
    HR_SAVES_WORK,         /* Useful time. */
    HR_SAVES_THREAD_WAITS, /* Barriers, locks, OpenMP's overhead and idle threads. */
    HR_SAVES_RANK_IMBALANCE,
    HR_SAVES_TURNS, /* What even the busiest rank waits in MPI on a free network, and MPI-IO. */
    HR_SAVES_TRANSFER,
    HR_SAVES_CORE_WAITS,
    HR_SAVING_COUNT
};

struct hr_finding {
    const char *kind; /* As in "rank_imbalance" */
    const char *view; /* The view that has the details. */
    enum hr_tier tier;
    double speedup; /* NaN if it cannot be predicted. */
    double weight;  /* Ranks it within its tier: the speedup, or a guess at it. */
    /* Its range. What a finder leaves as NaN is filled in from the speedup. */
    double speedup_low, speedup_high;
    enum hr_saving saves;
    /* NULL, or for each rank what its threads save in all, and the part of that which is work. */
    double *rank_saved_s, *rank_work_s;
    GString *title, *evidence, *advice;
    char *calculation; /* NULL, or how the first share in the evidence comes about. */
    struct hr_source_place place;
    /* For `headroom tune`. */
    const char *variant; /* NULL, or a name of its own where its kind's remedies do not fit it. */
    char setting[48];    /* Empty, or VARIABLE=VALUE where the value depends on the run. */
};

/* An array of struct hr_finding that the run owns. It is never empty. */
const GPtrArray *hr_findings_of(const struct hr_run_model *run);

bool hr_has_finding(const GPtrArray *findings, const char *kind);

#endif
