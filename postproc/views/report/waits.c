/* Where ranks wait, whom they wait for, and why. */
#include "postproc/analysis/mpi/calls.h"
#include "postproc/analysis/mpi/ending.h"
#include "postproc/analysis/mpi/lateness.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/path_figures.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 10 };

static void add_sites(const struct hr_run_model *run, struct hr_document *document) {
    const GPtrArray *all = hr_mpi_calls_of(run)->sites->rows;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (size_t i = 0; run->timed && i < all->len; i++)
        if (!((const struct hr_call_sum *)all->pdata[i])->is_io)
            g_ptr_array_add(list, all->pdata[i]);
    const struct hr_call_sum **sums = (void *)list->pdata;
    struct hr_section *table =
        hr_add_table(document, "wait_sites", "Where ranks wait",
                     "Each call site's time as waiting and transfer", list->len);
    table->text_rows = TEXT_ROWS;
    HR_ADD_COLUMN(table, "function", sums[row]->function->name, "Function", HR_KIND_TEXT,
                  "The MPI function", 0);
    hr_add_place_columns(table, run, list->pdata, "site", "Call site",
                         "Where the program calls it");
    HR_ADD_COLUMN(table, "waiting_s", sums[row]->waiting_s, "Waiting", HR_KIND_SECONDS,
                  "Waiting for other ranks, summed over ranks", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "transfer_s", sums[row]->transfer_s, "Transfer", HR_KIND_SECONDS,
                  "What a free network would save", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "waiting", sums[row]->waiting_s / sums[row]->time_s, "Waiting share",
                  HR_KIND_SHARE, "Waiting over both", HR_ESTIMATE | HR_BAR);
    HR_ADD_COLUMN(table, "calls", sums[row]->calls, "Calls", HR_KIND_COUNT, "Calls by all ranks",
                  HR_OPTIONAL);
    hr_sort_rows(table, "waiting_s", true);
    hr_explain_null(table, "waiting_s", hr_run_waits_unknown_because(run));
    hr_explain_null(table, "transfer_s", hr_run_waits_unknown_because(run));
    if (hr_run_note(run, "waits"))
        hr_add_note(table, "%s", hr_run_note(run, "waits"));
    if (hr_run_note(run, "network"))
        hr_add_note(table, "%s", hr_run_note(run, "network"));
}

/* Of a rank or a node. */
struct blame {
    const char *host;
    double waited_for_s, outside_s;
};

static void add_blame_columns(struct hr_section *table, const struct hr_lateness *lateness,
                              const struct blame *blames) {
    HR_ADD_COLUMN(table, "host", blames[row].host, "Node", HR_KIND_TEXT, "Name of the node", 0);
    HR_ADD_COLUMN(table, "waited_for_s", blames[row].waited_for_s, "Waited for", HR_KIND_SECONDS,
                  "How long other ranks waited for it", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "share", blames[row].waited_for_s / lateness->total_s, "Share",
                  HR_KIND_SHARE, "Its part of all such waits", HR_BAR);
    HR_ADD_COLUMN(table, "outside_mpi_s", blames[row].outside_s, "Outside MPI", HR_KIND_SECONDS,
                  "Time outside MPI, as a mean for a node", 0);
    table->text_rows = TEXT_ROWS;
}

static void add_ranks(const struct hr_run_model *run, const struct hr_lateness *lateness,
                      struct hr_document *document) {
    const struct hr_rank *ranks = run->profile.ranks.rows;
    g_autofree size_t *late = g_new0(size_t, run->rank_count);
    g_autofree struct blame *blames = g_new0(struct blame, run->rank_count);
    size_t count = 0;
    for (size_t i = 0; run->timed && i < run->rank_count; i++) {
        if (lateness->waited_for_s[i] <= 0)
            continue;
        blames[count] =
            (struct blame){ranks[i].host, .waited_for_s = lateness->waited_for_s[i],
                           .outside_s = hr_outside_mpi_s(&run->loads[i], run->elapsed_s)};
        late[count++] = i;
    }
    struct hr_section *table = hr_add_table(document, "late_ranks", "Ranks that are waited for",
                                            "Those that arrive last or send late", count);
    HR_ADD_COLUMN(table, "rank", ranks[late[row]].rank, "Rank", HR_KIND_ID,
                  "Rank in MPI_COMM_WORLD", 0);
    add_blame_columns(table, lateness, blames);
    HR_ADD_COLUMN(
        table, "at_collectives_s", ranks[late[row]].late_s, "At collectives", HR_KIND_SECONDS,
        "How long the first to arrive waited at collectives where it came last", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "late_calls",
                  hr_known(isnan(ranks[late[row]].late_s) ? -1 : ranks[late[row]].late_calls),
                  "Times last", HR_KIND_COUNT, "Collectives at which it came last", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "for_messages_s", lateness->for_messages_s[late[row]], "For messages",
                  HR_KIND_SECONDS, "How long its peers waited for it alone",
                  HR_ESTIMATE | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "inferred_s", lateness->inferred_s[late[row]], "Inferred", HR_KIND_SECONDS,
                  "Its part, by its extra work, of the waits that name no rank",
                  HR_ESTIMATE | HR_OPTIONAL);
    if (run->hosts->len == 1)
        hr_flag_column(table, "host", HR_DETAIL);
    hr_sort_rows(table, "waited_for_s", true);
    const char *why = run->derives_waits
                          ? "none of its collectives could be compared with the other members'."
                          : "ranks did not compare their times at collectives.";
    hr_explain_null(table, "at_collectives_s", why);
    hr_explain_null(table, "late_calls", why);
    if (run->lacks_ranks)
        hr_explain_null(table, "inferred_s", "those waits may be for ranks that are missing.");
    if (hr_looks_hung(run)) {
        hr_explain_null(table, "inferred_s", "the run may have hung.");
        hr_add_note(table, "Work does not explain the waits of a hang: `--view ending` has where "
                           "each rank stood.");
    }
}

static void add_nodes(const struct hr_run_model *run, const struct hr_lateness *lateness,
                      struct hr_document *document) {
    g_autofree struct blame *blames = g_new0(struct blame, run->hosts->len);
    g_autofree double *ranks = g_new0(double, run->hosts->len);
    for (size_t i = 0; i < run->rank_count; i++) {
        size_t node = run->ranks[i].node;
        blames[node].host = run->hosts->pdata[node];
        blames[node].waited_for_s += lateness->waited_for_s[i];
        blames[node].outside_s += hr_outside_mpi_s(&run->loads[i], run->elapsed_s);
        ranks[node]++;
    }
    for (size_t node = 0; node < run->hosts->len; node++)
        blames[node].outside_s /= ranks[node];
    struct hr_section *table =
        hr_add_table(document, "late_nodes", "Nodes that are waited for",
                     "The same, summed over each node's ranks",
                     run->timed && lateness->total_s > 0 ? run->hosts->len : 0);
    table->data_only = run->hosts->len < 2;
    add_blame_columns(table, lateness, blames);
    hr_sort_rows(table, "waited_for_s", true);
}

static void add_functions(const struct hr_run_model *run, const struct hr_lateness *lateness,
                          struct hr_document *document) {
    const struct hr_extra_time *times = (void *)lateness->functions->data;
    struct hr_section *table = hr_add_table(
        document, "late_functions", "Where the late ranks spend the extra time",
        "Sampled CPU time of the ranks that are waited for, against that of the others",
        lateness->functions->len);
    table->text_rows = TEXT_ROWS;
    HR_ADD_COLUMN(table, "function", times[row].routine->name, "Function", HR_KIND_TEXT,
                  "Its name, or that of a module without symbols", 0);
    HR_ADD_COLUMN(table, "caller", times[row].via ? times[row].via->name : NULL, "Called by",
                  HR_KIND_TEXT, "For a library's function, the user code that has most of that", 0);
    HR_ADD_COLUMN(table, "extra_s", times[row].extra_s, "Extra", HR_KIND_SECONDS,
                  "How much longer a late rank spends in it", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "late_s", times[row].own_s, "Late ranks", HR_KIND_SECONDS,
                  "Its mean time on a thread of the late ranks", 0);
    HR_ADD_COLUMN(table, "others_s", times[row].others_s, "Other ranks", HR_KIND_SECONDS,
                  "Its mean time on a thread of the others", 0);
    HR_ADD_COLUMN(table, "file", hr_known_text(times[row].routine->file), "File", HR_KIND_TEXT,
                  "Its source file", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "line", hr_positive(times[row].routine->line), "Line", HR_KIND_ID,
                  "The line of its definition", HR_OPTIONAL);
    g_autofree char *who = hr_name_ranks(lateness->late_ranks);
    if (lateness->late_ranks->len > 0)
        hr_add_note(
            table, "Late, with more work than the mean: %s.%s", who,
            hr_row_count(table) ? ""
            : run->uneven_saves
                ? " Functions cannot be compared, as the ranks were saved at different times."
                : " No samples show the extra time: it may be off the CPU.");
}

void hr_view_waits(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_lateness *lateness = hr_lateness_of(run);
    add_sites(run, document);
    hr_add_wait_callers(run, document);
    add_ranks(run, lateness, document);
    add_nodes(run, lateness, document);
    add_functions(run, lateness, document);
}
