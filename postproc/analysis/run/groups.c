#include "postproc/analysis/run/groups.h"

#include <string.h>

static guint hash_key(const void *pointer) {
    const struct hr_group_key *key = pointer;
    uint64_t mixed = (key->module * 31 + key->offset) * 31 + (uint64_t)key->tag;
    return (guint)(mixed * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean same_key(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct hr_group_key)) == 0;
}

struct hr_groups *hr_groups_new(size_t row_size) {
    struct hr_groups *groups = g_new(struct hr_groups, 1);
    *groups = (struct hr_groups){g_ptr_array_new_with_free_func(g_free),
                                 g_hash_table_new(hash_key, same_key), row_size};
    return groups;
}

void hr_groups_free(struct hr_groups *groups) {
    g_hash_table_unref(groups->index);
    g_ptr_array_unref(groups->rows);
    g_free(groups);
}

void *hr_group_row(struct hr_groups *groups, struct hr_group_key key) {
    struct hr_group_key *row = g_hash_table_lookup(groups->index, &key);
    if (!row) {
        row = g_malloc0(groups->row_size);
        *row = key;
        g_ptr_array_add(groups->rows, row);
        g_hash_table_add(groups->index, row);
    }
    return row;
}

static int larger_first(const void *left, const void *right, void *member_offset) {
    double a = G_STRUCT_MEMBER(double, *(void *const *)left, *(size_t *)member_offset);
    double b = G_STRUCT_MEMBER(double, *(void *const *)right, *(size_t *)member_offset);
    return (a < b) - (a > b);
}

void hr_groups_sort(struct hr_groups *groups, size_t member_offset) {
    g_ptr_array_sort_with_data(groups->rows, larger_first, &member_offset);
}

const void *hr_groups_largest(const struct hr_groups *groups, size_t member_offset) {
    const void *largest = NULL;
    double most = 0;
    for (size_t i = 0; i < groups->rows->len; i++) {
        double value = G_STRUCT_MEMBER(double, groups->rows->pdata[i], member_offset);
        if (value > most) {
            most = value;
            largest = groups->rows->pdata[i];
        }
    }
    return largest;
}

void hr_rank_peak_add(struct hr_rank_peak *peak, int32_t rank, double value) {
    if (peak->ranks == 0 || rank != peak->current_rank) {
        peak->ranks++;
        peak->current_rank = rank;
        peak->current = 0;
    }
    peak->current += value;
    if (peak->current >= peak->most) {
        peak->most = peak->current;
        peak->most_rank = rank;
    }
}
