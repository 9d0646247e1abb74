#include "postproc/render/exports/exports.h"

#include "postproc/render/json/json.h"

static json_t *describe_frames(const struct hr_document *document) {
    json_t *frames = json_array();
    for (size_t i = 0; i < hr_stack_frame_count(document); i++) {
        struct hr_stack_frame frame = hr_stack_frame_at(document, i);
        json_t *about = json_pack("{ss ss*}", "name", frame.name, "file",
                                  frame.file ? frame.file : frame.module);
        if (frame.file && frame.line)
            json_object_set_new(about, "line", json_integer(frame.line));
        json_array_append_new(frames, about);
    }
    return frames;
}

static json_t *describe_profile(const struct hr_document *document) {
    json_t *samples = json_array(), *weights = json_array();
    double total_s = 0;
    g_auto(hr_stack) stack = hr_stacks_of(document);
    while (hr_next_stack(&stack)) {
        json_t *frames = json_array();
        for (guint i = 0; i < stack.frames->len; i++)
            json_array_append_new(frames,
                                  json_integer((json_int_t)g_array_index(stack.frames, size_t, i)));
        json_array_append_new(samples, frames);
        json_array_append_new(weights, json_real(stack.time_s));
        total_s += stack.time_s;
    }
    g_autofree char *name =
        g_strdup_printf("%s: %s", document->title, hr_stack_frame_at(document, 0).name);
    return json_pack("{ss ss ss si sf so so}", "type", "sampled", "name", name, "unit", "seconds",
                     "startValue", 0, "endValue", total_s, "samples", samples, "weights", weights);
}

void hr_render_speedscope(const struct hr_document *document, FILE *out) {
    /* speedscope knows its files by the address of their schema. */
    json_auto_t *file = json_pack(
        "{ss ss ss s{so} s[o]}", "$schema", "https://www.speedscope.app/file-format-schema.json",
        "exporter", "headroom " HR_VERSION, "name", document->title, "shared", "frames",
        describe_frames(document), "profiles", describe_profile(document));
    hr_json_dump(file, out, JSON_COMPACT | JSON_REAL_PRECISION(12));
    fputc('\n', out);
}
