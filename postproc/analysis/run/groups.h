/* Rows of sums, one for each distinct address and tag, in the order that they were first seen. */
#ifndef HR_POSTPROC_ANALYSIS_RUN_GROUPS_H
#define HR_POSTPROC_ANALYSIS_RUN_GROUPS_H

#include <glib.h>
#include <stdint.h>

/* The first member of every row. */
struct hr_group_key {
    uint64_t module, offset;
    int64_t tag;
};

typedef struct hr_groups {
    GPtrArray *rows; /* Owns them. */
    GHashTable *index;
    size_t row_size;
} hr_groups;

struct hr_groups *hr_groups_new(size_t row_size);
void hr_groups_free(struct hr_groups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hr_groups, hr_groups_free)

/* The row with this key, which starts as zeros. */
void *hr_group_row(struct hr_groups *groups, struct hr_group_key key);

/* Sorts the rows by the double at `member_offset`, largest first. */
void hr_groups_sort(struct hr_groups *groups, size_t member_offset);

/* The row in which that double is largest, or NULL if it is nowhere above 0. */
const void *hr_groups_largest(const struct hr_groups *groups, size_t member_offset);

/* Finds the rank with the largest sum, in rows that come rank by rank. It starts as zeros. */
struct hr_rank_peak {
    double most, current;
    int32_t most_rank, current_rank, ranks;
};

void hr_rank_peak_add(struct hr_rank_peak *peak, int32_t rank, double value);

#endif
