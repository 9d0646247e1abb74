#include "postproc/analysis/paths/user_lines.h"

#include "postproc/analysis/paths/times.h"
#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/rows.h"

struct line_time {
    struct hr_group_key key;
    struct hr_path_place place;
    double time_s;
};

static bool is_in_region_of(const struct hr_call_tree *tree, const struct hr_path_place *place,
                            const struct hr_library *library) {
    for (uint32_t node = place->node;
         place->region && node != HR_CALL_ROOT && !hr_is_user_node(&tree->nodes[node]);
         node = tree->nodes[node].parent)
        if (tree->nodes[node].routine->library == library)
            return true;
    return false;
}

static struct hr_user_line describe(const struct hr_call_tree *tree, const struct line_time *line) {
    if (!line)
        return (struct hr_user_line){0};
    const struct hr_routine *user = line->place.user;
    return (struct hr_user_line){{.module = user->library->name,
                                  .function = *user->parent ? user->parent : user->name,
                                  .file = *line->place.file ? line->place.file : NULL,
                                  .line = line->place.line},
                                 tree->nodes[hr_library_entry(tree, line->place.node)].routine};
}

struct hr_user_line hr_line_behind_regions(const struct hr_run_model *run,
                                           const struct hr_library *library) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    g_autoptr(hr_groups) lines = hr_groups_new(sizeof(struct line_time));
    HR_SCAN(row, run, path_times) {
        struct hr_path_place place = hr_place_of_time(tree, row);
        if (!place.user || !is_in_region_of(tree, &place, library))
            continue;
        struct line_time *line = hr_group_row(
            lines, (struct hr_group_key){.offset = (uintptr_t)place.user, .tag = place.line});
        line->place = place;
        line->time_s += row->time_s;
    }
    return describe(tree, hr_groups_largest(lines, offsetof(struct line_time, time_s)));
}
