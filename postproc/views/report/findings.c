/* What to change, best first. */
#include "postproc/analysis/findings/headline.h"
#include "postproc/util/words.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

static char *title_with_headline(const struct hr_run_model *run) {
    struct hr_headline headline = hr_headline_of(run);
    g_autofree char *figure = hr_headline_text(&headline, "×");
    return g_strconcat("Findings: possible speedup ", headline.unknown_because ? "" : "~", figure,
                       NULL);
}

void hr_add_findings(const struct hr_run_model *run, enum hr_detail detail,
                     struct hr_document *document) {
    static const char *const bases[HR_TIER_COUNT] = {"alarm", "measured", "verdict", "check",
                                                     "caveat"};
    const GPtrArray *list = hr_findings_of(run);
    const struct hr_finding **findings = (void *)list->pdata;
    g_autofree char *title = detail == HR_IN_BRIEF ? title_with_headline(run) : NULL;
    struct hr_section *cards = hr_add_table(
        document, "findings", title ? title : "Findings",
        "Measured losses first, by what they are worth; then checks and bounds", list->len);
    cards->shape = HR_CARDS;
    HR_ADD_COLUMN(cards, "title", findings[row]->title->str, "Finding", HR_KIND_TEXT,
                  "What is wrong", 0);
    HR_ADD_COLUMN(cards, "speedup", findings[row]->speedup, "speedup", HR_KIND_SPEEDUP,
                  "How much faster the run would be if only this were mended", HR_ESTIMATE);
    HR_ADD_COLUMN(cards, "speedup_low", findings[row]->speedup_low, "At least", HR_KIND_SPEEDUP,
                  "The low end of its range", HR_ESTIMATE | HR_DETAIL);
    HR_ADD_COLUMN(cards, "speedup_high", findings[row]->speedup_high, "At most", HR_KIND_SPEEDUP,
                  "The high end of its range", HR_ESTIMATE | HR_DETAIL);
    HR_ADD_COLUMN(cards, "evidence", findings[row]->evidence->str, "Evidence", HR_KIND_TEXT,
                  "What was measured", 0);
    HR_ADD_COLUMN(cards, "advice", findings[row]->advice->str, "Advice", HR_KIND_TEXT,
                  "What to try", 0);
    HR_ADD_COLUMN(cards, "kind", findings[row]->kind, "Kind", HR_KIND_TEXT,
                  "A name for this kind of finding that scripts can rely on", HR_DETAIL);
    HR_ADD_COLUMN(
        cards, "basis", bases[findings[row]->tier], "Basis", HR_KIND_TEXT,
        "alarm, measured, verdict, check, bound or caveat: the order in which findings rank",
        HR_DETAIL);
    HR_ADD_COLUMN(cards, "view", findings[row]->view, "View", HR_KIND_TEXT,
                  "The view that has the details", HR_DETAIL);
    HR_ADD_COLUMN(cards, "function", findings[row]->place.function, "Function", HR_KIND_TEXT,
                  "Its place in the source", HR_DETAIL);
    HR_ADD_COLUMN(cards, "file", findings[row]->place.file, "File", HR_KIND_TEXT,
                  "Its place in the source", HR_DETAIL);
    HR_ADD_COLUMN(cards, "line", hr_positive(findings[row]->place.line), "Line", HR_KIND_ID,
                  "Its place in the source", HR_DETAIL);
    HR_ADD_COLUMN(cards, "module", findings[row]->place.module, "Module", HR_KIND_TEXT,
                  "The executable or library that holds that place", HR_DETAIL);
    HR_ADD_COLUMN(cards, "calculation", findings[row]->calculation, "Calculation", HR_KIND_TEXT,
                  "How the first share in the evidence comes about", HR_DETAIL);
    if (detail == HR_IN_BRIEF) {
        cards->text_rows = HR_TOP_ROWS;
        cards->brief = true;
        /* The load comes first, and must not crowd out the evidence for the program's own fault. */
        cards->last_full_card = list->len > 1 && findings[0]->saves == HR_SAVES_CORE_WAITS &&
                                findings[1]->tier <= HR_TIER_MEASURED;
    } else if (run->timed && run->elapsed_s > 0 && !isnan(run->own_cost_s)) {
        hr_add_note(cards, "Headroom's own cost was about %s, %s of the run.",
                    hr_show(HR_KIND_SECONDS, run->own_cost_s).text,
                    hr_show(HR_KIND_SHARE, run->own_cost_s / run->elapsed_s).text);
    }
}

void hr_view_findings(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_findings(run, HR_IN_FULL, document);
}
