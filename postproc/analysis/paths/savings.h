/* What the threads of a team, or the ranks of a job, save together if each saves something. They
 * finish together, so that is the least, over all of them, of its own saving plus its slack: the
 * time that it waits for the others anyway. Private to this folder.
 *
 * A subject is what is taken away: a node of the call tree, or a function on all its paths. */
#ifndef HR_POSTPROC_ANALYSIS_PATHS_SAVINGS_H
#define HR_POSTPROC_ANALYSIS_PATHS_SAVINGS_H

#include "postproc/analysis/paths/call_tree.h"

#include <math.h>

static inline size_t hr_subject_count(const struct hr_call_tree *tree) {
    return tree->node_count + tree->callees.all->len;
}
static inline uint32_t hr_subject_of_callee(const struct hr_call_tree *tree, uint32_t callee) {
    return (uint32_t)tree->node_count + callee;
}

/* A row for each subject, of which few are in use at a time. */
struct hr_by_subject {
    char *rows;
    size_t row_size;
    bool *is_used;
    uint32_t *used;
    size_t used_count;
};

static inline struct hr_by_subject hr_by_subject_new(const struct hr_call_tree *tree,
                                                     size_t row_size) {
    size_t count = hr_subject_count(tree);
    return (struct hr_by_subject){g_malloc_n(count, row_size), row_size, g_new0(bool, count),
                                  g_new(uint32_t, count), 0};
}

/* It starts as zeros. */
static inline void *hr_subject_row(struct hr_by_subject *table, uint32_t subject) {
    char *row = table->rows + subject * table->row_size;
    if (!table->is_used[subject]) {
        table->is_used[subject] = true;
        table->used[table->used_count++] = subject;
        memset(row, 0, table->row_size);
    }
    return row;
}

/* Takes a row out of use. It stays readable until its subject is used again. NULL at the end. */
static inline void *hr_pop_subject(struct hr_by_subject *table, uint32_t *subject) {
    if (table->used_count == 0)
        return NULL;
    *subject = table->used[--table->used_count];
    table->is_used[*subject] = false;
    return table->rows + *subject * table->row_size;
}

static inline void hr_by_subject_free(struct hr_by_subject *table) {
    g_free(table->rows);
    g_free(table->is_used);
    g_free(table->used);
}

/* A thread or rank. They must be added in the order that hr_less_slack_first gives, so that the
 * first one that saves nothing has the least slack of all those. */
struct hr_member {
    double slack_s;
    size_t index;
};

static inline int hr_less_slack_first(const void *left, const void *right) {
    const struct hr_member *a = left, *b = right;
    return (a->slack_s > b->slack_s) - (a->slack_s < b->slack_s);
}

/* It starts as zeros. */
struct hr_joint_saving {
    double least_s, sum_s;
    size_t added, first_missing;
};

static inline void hr_add_member(struct hr_joint_saving *joint, size_t position, double slack_s,
                                 double saved_s) {
    joint->least_s = joint->added++ ? fmin(joint->least_s, slack_s + saved_s) : slack_s + saved_s;
    joint->sum_s += saved_s;
    joint->first_missing += joint->first_missing == position;
}

static inline double hr_joint_saving_s(const struct hr_joint_saving *joint,
                                       const struct hr_member *members, size_t count) {
    return fmin(joint->added ? joint->least_s : INFINITY,
                joint->first_missing < count ? members[joint->first_missing].slack_s : INFINITY);
}

/* How far chance alone puts the extreme of `count` equal sampled times from their mean. */
static inline double hr_chance_s(double mean_s, size_t count, double sample_s) {
    double n = (double)count;
    return sqrt(2 * log(n) * fmax(mean_s, 0) * sample_s * (1 - 1 / n));
}

/* The mean, unless the extreme differs from it by more than that. */
static inline double hr_without_chance(double extreme_s, double sum_s, size_t count,
                                       double sample_s) {
    double mean_s = sum_s / (double)count;
    return fabs(extreme_s - mean_s) <= hr_chance_s(mean_s, count, sample_s) ? mean_s : extreme_s;
}

/* Members that take turns to wait may each run the subject just while another one sets the pace.
 * This is how much of its time that may hide. Short turns are mostly jitter, which hides little. */
static inline double hr_hidden_by_turns_s(double turns_s, double length_s) {
    static const double JITTER =
        0.1; /* At this share of the length, they hide as much as they take. */
    return turns_s > 0 && length_s > 0 ? turns_s * turns_s / (JITTER * length_s) : 0;
}

/* Of wall time. */
struct hr_saved {
    double low_s, likely_s, high_s;
};

#endif
