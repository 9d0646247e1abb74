/* Where each rank of an incomplete run was last seen. */
#include "postproc/analysis/mpi/ending.h"
#include "postproc/util/words.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 20, BRIEF_ROWS = 6 };

static const char *ranks_text(struct hr_document *document, const GArray *ranks) {
    return hr_adopt_text(document, hr_show_ranges((int32_t *)ranks->data, ranks->len, 0));
}

void hr_add_last_calls(const struct hr_run_model *run, enum hr_detail detail,
                       struct hr_document *document) {
    const GPtrArray *list = hr_ending_of(run)->last_calls->rows;
    struct hr_last_call **calls = (void *)list->pdata;
    g_autofree void **sites = g_new(void *, list->len);
    for (size_t i = 0; i < list->len; i++)
        sites[i] = calls[i]->key.module ? calls[i] : NULL;
    struct hr_section *table =
        hr_add_table(document, "last_calls", "Where each rank was last seen",
                     "For an incomplete run. The smallest group comes first: in a hang, it is "
                     "often the one that the others wait for",
                     list->len);
    table->text_rows = detail == HR_IN_BRIEF ? BRIEF_ROWS : TEXT_ROWS;
    HR_ADD_COLUMN(table, "ranks", ranks_text(document, calls[row]->ranks), "Ranks", HR_KIND_TEXT,
                  "The ranks that were there, as in 0-3,8", 0);
    HR_ADD_COLUMN(table, "count", calls[row]->ranks->len, "Count", HR_KIND_COUNT,
                  "How many they are", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "where", hr_adopt_text(document, hr_last_call_text(calls[row])),
                  "Last seen", HR_KIND_TEXT, "What they were doing when they were last saved", 0);
    HR_ADD_COLUMN(table, "function", calls[row]->function, "MPI function", HR_KIND_TEXT,
                  "The call that they were in or had last left", HR_DETAIL);
    HR_ADD_COLUMN(table, "inside", calls[row]->whereabouts == HR_INSIDE_CALL, "Inside",
                  HR_KIND_FLAG, "Whether they were still inside that call", HR_DETAIL);
    HR_ADD_COLUMN(table, "for_s", calls[row]->longest_s, "For", HR_KIND_SECONDS,
                  "The longest that one of them had been in that state", 0);
    hr_add_place_columns(table, run, sites, "site", "Call site", "Where that call was made");
    double aftermath_s = 0;
    for (size_t i = 0; i < run->rank_count; i++)
        aftermath_s = fmax(aftermath_s, run->ranks[i].aftermath_s);
    if (aftermath_s > 0)
        hr_add_note(table,
                    "Up to %s in these calls came after the first rank had died or was last saved. "
                    "The other times leave that out.",
                    hr_show(HR_KIND_SECONDS, aftermath_s).text);
}

void hr_view_ending(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_last_calls(run, HR_IN_FULL, document);
}

void hr_add_ending_alarm(const struct hr_run_model *run, struct hr_document *document) {
    if (run->complete)
        return;
    g_autofree char *title = hr_incomplete_title(run);
    struct hr_section *record = hr_add_record(document, "incomplete", title, "");
    record->text_only = true;
    HR_ADD_COLUMN(record, "hung", hr_looks_hung(run), "Hung", HR_KIND_FLAG,
                  "Whether no rank had moved for long", HR_DETAIL);
    if (hr_ending_of(run)->how)
        hr_add_note(record, "It ended with %s.", hr_ending_of(run)->how);
    hr_add_note(record, "The figures cover only the %s that %s saved.",
                run->cut_short ? "time" : "ranks", run->cut_short ? "was" : "were");
}
