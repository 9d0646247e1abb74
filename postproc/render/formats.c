#include "postproc/render/formats.h"

#include "postproc/render/csv.h"
#include "postproc/render/exports/exports.h"
#include "postproc/render/exports/lcov.h"
#include "postproc/render/html/html.h"
#include "postproc/render/json/json.h"
#include "postproc/render/json/typed.h"
#include "postproc/render/text/text.h"

const struct hr_format hr_formats[] = {
    {"text", .write = hr_render_text, .is_for_terminal = true},
    {"json", .write = hr_render_json},
    {"csv", .write = hr_render_csv, .has_one_table = true},
    {"html", .write = hr_render_html, .draws = true},
    {"typed", ".typed.json", .write = hr_render_typed},
    {"folded", .write = hr_render_folded, .needs = "calls", .accepts = hr_has_stacks},
    {"speedscope", ".speedscope.json", hr_render_speedscope, .needs = "calls",
     .accepts = hr_has_stacks},
    {"pprof", ".pb.gz", hr_render_pprof, .is_binary = true, .needs = "calls",
     .accepts = hr_has_stacks},
    {"lcov", .write = hr_render_lcov, .needs = "counts", .accepts = hr_can_render_lcov},
    {0},
};
