/* What to change, best first. */
#include "postproc/analysis/findings/findings.h"
#include "postproc/util/words.h"
#include "postproc/views/report/views.h"

#include <math.h>

static const struct hr_field fields[] = {
    {"title", "Finding", HR_KIND_TEXT, "What is wrong", 0},
    {"speedup", "speedup", HR_KIND_SPEEDUP,
     "How much faster the run would be if only this were mended", HR_ESTIMATE},
    {"evidence", "Evidence", HR_KIND_TEXT, "What was measured", 0},
    {"advice", "Advice", HR_KIND_TEXT, "What to try", 0},
    {"kind", "Kind", HR_KIND_TEXT, "A name for this kind of finding that scripts can rely on",
     HR_DETAIL},
    {"basis", "Basis", HR_KIND_TEXT,
     "alarm, measured, verdict, check, bound or caveat: the order in which findings rank",
     HR_DETAIL},
    {"view", "View", HR_KIND_TEXT, "The view that has the details", HR_DETAIL},
    {"function", "Function", HR_KIND_TEXT, "Its place in the source", HR_DETAIL},
    {"file", "File", HR_KIND_TEXT, "Its place in the source", HR_DETAIL},
    {"line", "Line", HR_KIND_ID, "Its place in the source", HR_DETAIL},
    {0}};

void hr_view_findings(const struct hr_run_model *run, struct hr_document *document) {
    static const char *const bases[HR_TIER_COUNT] = {"alarm", "measured", "verdict",
                                                     "check", "bound",    "caveat"};
    struct hr_section *cards = hr_add_table(
        document, "findings", "Findings",
        "Measured losses first, by what they are worth; then checks and bounds", fields);
    cards->shape = HR_CARDS;
    const GPtrArray *findings = hr_findings_of(run);
    for (size_t i = 0; i < findings->len; i++) {
        const struct hr_finding *finding = findings->pdata[i];
        hr_put_text(cards, finding->title->str);
        hr_put_number(cards, finding->speedup);
        hr_put_text(cards, finding->evidence->str);
        hr_put_text(cards, finding->advice->str);
        hr_put_text(cards, finding->kind);
        hr_put_text(cards, bases[finding->tier]);
        hr_put_text(cards, finding->view);
        hr_put_text(cards, finding->place.function);
        hr_put_text(cards, finding->place.file);
        hr_put_known_integer(cards, finding->place.line > 0 ? finding->place.line : -1);
    }
    if (run->timed && run->elapsed_s > 0 && !isnan(run->own_cost_s))
        hr_add_note(cards, "Headroom's own cost was about %s, %s of the run.",
                    hr_show(HR_KIND_SECONDS, run->own_cost_s).text,
                    hr_show(HR_KIND_SHARE, run->own_cost_s / run->elapsed_s).text);
}
