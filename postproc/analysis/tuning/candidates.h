/* The table of what `headroom tune` can try. candidates.txt has ours, and docs/tune.md the format.
 */
#ifndef HR_POSTPROC_ANALYSIS_TUNING_CANDIDATES_H
#define HR_POSTPROC_ANALYSIS_TUNING_CANDIDATES_H

#include "runtime/format/error.h"

#include <glib.h>
#include <stdint.h>

/* Candidates that are applied together: bit i is the i-th of those tried. 0 is the baseline. */
typedef uint64_t hr_choice;
enum { HR_MAX_TRIED = 64 };
#define HR_ONLY(index) ((hr_choice)1 << (index))

struct hr_candidate {
    char *name;
    GStrv settings;     /* As an environment: NAME=VALUE. */
    GStrv cures, when;  /* One of these facts makes it worth a try; with none, it always is. */
    GStrv needs;        /* Without all of these, it never is. */
    char *group, *hint; /* May be NULL. */
    int ranks, threads; /* Its layout, or 0 for the baseline's. */
    enum { HR_NOT_INSISTED, HR_IF_IT_APPLIES, HR_BY_NAME } insisted; /* By --try. */

    /* From the profile. */
    char *reason;                                    /* The fact that suggested it, or NULL. */
    double predicted, predicted_low, predicted_high; /* Of the finding that it cures, or NaN. */
};

struct hr_candidate *hr_candidate_new(const char *name);
void hr_candidate_free(void *candidate);

/* Whether they cannot be applied together. */
bool hr_candidates_clash(const struct hr_candidate *one, const struct hr_candidate *other);

/* NULL if the table, an array of struct hr_candidate, has none of that name. */
struct hr_candidate *hr_find_candidate(const GPtrArray *table, const char *name);

/* Adds a file's lines to the table. They replace earlier files' lines of the same name. */
bool hr_read_candidates(const char *path, GPtrArray *table, struct hr_error *error);

/* As in "jemalloc+bind-close". The caller frees it. */
char *hr_choice_name(const GPtrArray *candidates, hr_choice choice);

#endif
