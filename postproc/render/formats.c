#include "postproc/render/formats.h"

#include "postproc/render/csv.h"
#include "postproc/render/html/html.h"
#include "postproc/render/json/json.h"
#include "postproc/render/lcov.h"
#include "postproc/render/text/text.h"

const struct hr_format hr_formats[] = {
    {"text", .write = hr_render_text, .is_for_terminal = true},
    {"json", .write = hr_render_json},
    {"csv", .write = hr_render_csv, .has_one_table = true},
    {"html", .write = hr_render_html},
    {"lcov", .write = hr_render_lcov, .needs = "counts", .accepts = hr_can_render_lcov},
    {0},
};
