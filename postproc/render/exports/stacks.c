#include "postproc/render/exports/stacks.h"

bool hr_has_stacks(const struct hr_document *document, struct hr_error *error) {
    const struct hr_section *frames = hr_find_section(document, "flames");
    if (!frames || !g_str_equal(document->command, "report"))
        return hr_fail(error, "only the calls view of `headroom report` can be written as folded, "
                              "speedscope or pprof, and without --table");
    return hr_row_count(frames) > 0 ||
           hr_fail(error, "there is nothing to export. %s", (const char *)frames->notes->pdata[0]);
}

size_t hr_stack_frame_count(const struct hr_document *document) {
    return hr_row_count(hr_find_section(document, "flames"));
}

struct hr_stack_frame hr_stack_frame_at(const struct hr_document *document, size_t frame) {
    const struct hr_section *frames = hr_find_section(document, "flames");
    return (struct hr_stack_frame){hr_cell_named(frames, frame, "name").text,
                                   hr_cell_named(frames, frame, "module").text,
                                   hr_cell_named(frames, frame, "file").text,
                                   MAX(hr_cell_named(frames, frame, "line").integer, 0)};
}

struct hr_stack hr_stacks_of(const struct hr_document *document) {
    return (struct hr_stack){.frames = g_array_new(FALSE, FALSE, sizeof(size_t)),
                             .paths = hr_find_section(document, "flame_paths"),
                             .next_row = 1};
}

bool hr_next_stack(struct hr_stack *stack) {
    const struct hr_section *paths = stack->paths;
    while (stack->next_row < hr_row_count(paths)) {
        size_t row = stack->next_row++;
        size_t frame = (size_t)hr_cell_named(paths, row, "frame").integer;
        g_array_set_size(stack->frames, (guint)hr_cell_named(paths, row, "depth").integer - 1);
        g_array_append_val(stack->frames, frame);
        union hr_cell times = hr_cell_named(paths, row, "self_s");
        if (times.items.count > 0) {
            stack->time_s = hr_item_at(paths, times, 0)->value;
            return true;
        }
    }
    return false;
}

void hr_stack_clear(struct hr_stack *stack) { g_array_unref(stack->frames); }
