#include "postproc/analysis/paths/entry.h"

#include "postproc/analysis/paths/times.h"

enum { MAX_ENTRIES = 12 };

static bool starts_the_program(const struct hr_call_node *node) {
    return strcmp(node->routine->name, "main") == 0 || strcmp(node->routine->name, "<module>") == 0;
}

/* Fortran's, or a Rust crate's. */
static bool is_main_program(const struct hr_call_node *node) {
    const char *name = node->routine->name;
    return strcmp(name, "MAIN") == 0 || strcmp(name, "MAIN__") == 0 ||
           (g_str_has_suffix(name, "::main") &&
            strchr(name, ':') == name + strlen(name) - strlen("::main"));
}

/* From the outside in. Returns how many. */
static size_t find_entries(const struct hr_call_tree *tree, uint32_t entries[MAX_ENTRIES]) {
    uint32_t node = tree->nodes[HR_CALL_ROOT].first_child;
    while (node != HR_CALL_ROOT && !starts_the_program(&tree->nodes[node]))
        node = tree->nodes[node].next_sibling;
    size_t count = 0;
    for (size_t i = 0; i < MAX_ENTRIES && node != HR_CALL_ROOT; i++) {
        entries[i] = node;
        count = i == 0 || is_main_program(&tree->nodes[node]) ? i + 1 : count;
        node = tree->nodes[node].first_child;
    }
    return count;
}

/* For each node, how many of the entries its path holds. A cut path surely came through all. */
static uint8_t *count_entries_above(const struct hr_call_tree *tree, const uint32_t *entries,
                                    size_t count) {
    uint8_t *held = g_new0(uint8_t, tree->node_count);
    for (uint32_t node = HR_CALL_ROOT + 1; node < tree->node_count; node++) {
        uint8_t above = held[tree->nodes[node].parent];
        held[node] = tree->nodes[node].cut ? (uint8_t)count
                                           : above + (above < count && entries[above] == node);
    }
    return held;
}

static void save_at_least(struct hr_saved *saved, double saved_s) {
    *saved = (struct hr_saved){fmax(saved->low_s, saved_s), fmax(saved->likely_s, saved_s),
                               fmax(saved->high_s, saved_s)};
}

void hr_save_all_with_entries(const struct hr_call_tree *tree, double elapsed_s,
                              struct hr_saved *saved) {
    uint32_t entries[MAX_ENTRIES];
    size_t count = find_entries(tree, entries);
    g_autofree uint8_t *held = count_entries_above(tree, entries, count);
    double left_s[MAX_ENTRIES] = {0};
    for (size_t rank = 0; count > 0 && rank < tree->run->rank_count; rank++) {
        size_t row_count = 0;
        g_autofree struct hr_path_time *rows =
            hr_path_times_of(tree, &tree->run->ranks[rank], &row_count);
        double outside_s[MAX_ENTRIES] = {0};
        for (size_t row = 0; row < row_count; row++)
            if (rows[row].thread == 0)
                for (size_t i = held[hr_place_of_time(tree, &rows[row]).node]; i < count; i++)
                    outside_s[i] += rows[row].time_s;
        for (size_t i = 0; i < count; i++)
            left_s[i] = fmax(left_s[i], outside_s[i]);
    }
    for (size_t i = 0; i < count; i++) {
        double saved_s = fmax(elapsed_s - left_s[i], 0);
        save_at_least(&saved[entries[i]], saved_s);
        save_at_least(&saved[hr_subject_of_callee(tree, tree->nodes[entries[i]].callee)], saved_s);
    }
}
