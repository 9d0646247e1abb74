/* Where each rank of an incomplete run was last seen. */
#include "postproc/analysis/mpi/ending.h"
#include "postproc/util/words.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

enum { TEXT_ROWS = 20 };

static const struct hr_field fields[] = {
    {"ranks", "Ranks", HR_KIND_TEXT, "The ranks that were there, as in 0-3,8", 0},
    {"count", "Count", HR_KIND_COUNT, "How many they are", HR_OPTIONAL},
    {"where", "Last seen", HR_KIND_TEXT, "What they were doing when they were last saved", 0},
    {"function", "MPI function", HR_KIND_TEXT, "The call that they were in or had last left",
     HR_DETAIL},
    {"inside", "Inside", HR_KIND_FLAG, "Whether they were still inside that call", HR_DETAIL},
    {"for_s", "For", HR_KIND_SECONDS, "The longest that one of them had been in that state", 0},
    {0}};

void hr_view_ending(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *table =
        hr_add_table(document, "last_calls", "Where each rank was last seen",
                     "For an incomplete run. The smallest group comes first: in a hang, it is "
                     "often the one that the others wait for",
                     fields);
    hr_add_place_fields(table, "site", "Call site", "Where that call was made");
    table->text_rows = TEXT_ROWS;
    const GPtrArray *calls = hr_ending_of(run)->last_calls->rows;
    for (size_t i = 0; i < calls->len; i++) {
        const struct hr_last_call *call = calls->pdata[i];
        g_autofree char *ranks = hr_show_ranges((int32_t *)call->ranks->data, call->ranks->len, 0);
        g_autofree char *where = hr_last_call_text(call);
        hr_put_text(table, ranks);
        hr_put_integer(table, call->ranks->len);
        hr_put_text(table, where);
        hr_put_text(table, call->function);
        hr_put_integer(table, call->whereabouts == HR_INSIDE_CALL);
        hr_put_number(table, call->longest_s);
        if (call->key.module)
            hr_put_place(table, run, call->key.module, call->key.offset);
        while (table->cells->len % table->columns->len)
            hr_put_null(table);
    }
}
