#include "postproc/render/exports/exports.h"

#include <string.h>

/* The format has no way to quote. A `;` would end the frame, and flamegraph.pl would take a number
 * after the last space for a second count. */
static char *folded_name(const char *name) {
    GString *printable = g_string_new("");
    hr_append_printable(printable, name);
    char *text = g_strstrip(g_strdelimit(g_string_free(printable, FALSE), ";", ':'));
    char *space = strrchr(text, ' ');
    if (space && space[1 + strspn(space + 1, "0123456789.")] == '\0')
        *space = '_';
    return text;
}

void hr_render_folded(const struct hr_document *document, FILE *out) {
    size_t count = hr_stack_frame_count(document);
    g_auto(GStrv) names = g_new0(char *, count + 1);
    for (size_t frame = 0; frame < count; frame++)
        names[frame] = folded_name(hr_stack_frame_at(document, frame).name);
    g_auto(hr_stack) stack = hr_stacks_of(document);
    while (hr_next_stack(&stack)) {
        for (guint i = 0; i < stack.frames->len; i++)
            fprintf(out, "%s%s", i ? ";" : "", names[g_array_index(stack.frames, size_t, i)]);
        fprintf(out, " %.0f\n", stack.time_s * 1e6);
    }
}
