/* Where ranks wait, whom they wait for, and why. */
#include "postproc/analysis/mpi/calls.h"
#include "postproc/analysis/mpi/ending.h"
#include "postproc/analysis/mpi/lateness.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 10 };

static const struct hr_field site_fields[] = {
    {"waiting_s", "Waiting", HR_KIND_SECONDS, "Waiting for other ranks, summed over ranks",
     HR_ESTIMATE},
    {"transfer_s", "Transfer", HR_KIND_SECONDS, "What a free network would save", HR_ESTIMATE},
    {"waiting", "Waiting share", HR_KIND_SHARE, "Waiting over both", HR_ESTIMATE | HR_BAR},
    {"calls", "Calls", HR_KIND_COUNT, "Calls by all ranks", HR_OPTIONAL},
    {0}};

static const struct hr_field blame_fields[] = {
    {"waited_for_s", "Waited for", HR_KIND_SECONDS, "How long other ranks waited for it",
     HR_ESTIMATE},
    {"share", "Share", HR_KIND_SHARE, "Its part of all such waits", HR_BAR},
    {"outside_mpi_s", "Outside MPI", HR_KIND_SECONDS, "Time outside MPI, as a mean for a node", 0},
    {0}};

static const struct hr_field rank_fields[] = {
    {"at_collectives_s", "At collectives", HR_KIND_SECONDS,
     "How long the first to arrive waited at collectives where it came last", HR_OPTIONAL},
    {"late_calls", "Times last", HR_KIND_COUNT, "Collectives at which it came last", HR_OPTIONAL},
    {"for_messages_s", "For messages", HR_KIND_SECONDS, "How long its peers waited for it alone",
     HR_ESTIMATE | HR_OPTIONAL},
    {"inferred_s", "Inferred", HR_KIND_SECONDS,
     "Its part, by its extra work, of the waits that name no rank", HR_ESTIMATE | HR_OPTIONAL},
    {0}};

static const struct hr_field rank_field = {"rank", "Rank", HR_KIND_ID, "Rank in MPI_COMM_WORLD", 0};
static const struct hr_field host_field = {"host", "Node", HR_KIND_TEXT, "Name of the node", 0};

static const struct hr_field function_fields[] = {
    {"function", "Function", HR_KIND_TEXT, "Its name, or that of a module without symbols", 0},
    {"extra_s", "Extra", HR_KIND_SECONDS, "How much longer a late rank spends in it", HR_ESTIMATE},
    {"late_s", "Late ranks", HR_KIND_SECONDS, "Its mean time on a thread of the late ranks", 0},
    {"others_s", "Other ranks", HR_KIND_SECONDS, "Its mean time on a thread of the others", 0},
    {"file", "File", HR_KIND_TEXT, "Its source file", HR_OPTIONAL},
    {"line", "Line", HR_KIND_ID, "The line of its definition", HR_OPTIONAL},
    {0}};

static void add_sites(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "wait_sites", "Where ranks wait",
                                            "Each call site's time as waiting and transfer", NULL);
    hr_add_field(table,
                 &(struct hr_field){"function", "Function", HR_KIND_TEXT, "The MPI function", 0});
    hr_add_place_fields(table, "site", "Call site", "Where the program calls it");
    hr_add_fields(table, NULL, site_fields);
    table->text_rows = TEXT_ROWS;
    const GPtrArray *sums = hr_mpi_calls_of(run)->sites->rows;
    for (size_t i = 0; run->timed && i < sums->len; i++) {
        const struct hr_call_sum *sum = sums->pdata[i];
        if (sum->is_io)
            continue;
        hr_put_text(table, sum->function->name);
        hr_put_place(table, run, sum->key.module, sum->key.offset);
        hr_put_number(table, sum->waiting_s);
        hr_put_number(table, sum->transfer_s);
        hr_put_number(table, sum->waiting_s / sum->time_s);
        hr_put_integer(table, sum->calls);
    }
    hr_sort_rows(table, "waiting_s", true);
    hr_explain_null(table, "waiting_s", hr_run_waits_unknown_because(run));
    hr_explain_null(table, "transfer_s", hr_run_waits_unknown_because(run));
    if (hr_run_note(run, "waits"))
        hr_add_note(table, "%s", hr_run_note(run, "waits"));
    if (hr_run_note(run, "network"))
        hr_add_note(table, "%s", hr_run_note(run, "network"));
}

static void put_blame(struct hr_section *table, const struct hr_lateness *lateness,
                      double waited_for_s, double outside_s) {
    hr_put_number(table, waited_for_s);
    hr_put_number(table, waited_for_s / lateness->total_s);
    hr_put_number(table, outside_s);
}

static void add_ranks(const struct hr_run_model *run, const struct hr_lateness *lateness,
                      struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "late_ranks", "Ranks that are waited for",
                                            "Those that arrive last or send late", NULL);
    hr_add_field(table, &rank_field);
    hr_add_field(table, &host_field);
    hr_add_fields(table, NULL, blame_fields);
    hr_add_fields(table, NULL, rank_fields);
    if (run->hosts->len == 1)
        hr_flag_column(table, "host", HR_DETAIL);
    table->text_rows = TEXT_ROWS;
    for (size_t i = 0; run->timed && i < run->rank_count; i++) {
        const struct hr_rank *row = run->ranks[i].row;
        if (lateness->waited_for_s[i] <= 0)
            continue;
        hr_put_integer(table, row->rank);
        hr_put_text(table, row->host);
        put_blame(table, lateness, lateness->waited_for_s[i],
                  hr_outside_mpi_s(&run->loads[i], run->elapsed_s));
        hr_put_number(table, row->late_s);
        hr_put_known_integer(table, isnan(row->late_s) ? -1 : row->late_calls);
        hr_put_number(table, lateness->for_messages_s[i]);
        hr_put_number(table, lateness->inferred_s[i]);
    }
    hr_sort_rows(table, "waited_for_s", true);
    const char *why = run->derives_waits
                          ? "none of its collectives could be compared with the other members'."
                          : "ranks did not compare their times at collectives.";
    hr_explain_null(table, "at_collectives_s", why);
    hr_explain_null(table, "late_calls", why);
}

static void add_nodes(const struct hr_run_model *run, const struct hr_lateness *lateness,
                      struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "late_nodes", "Nodes that are waited for",
                                            "The same, summed over each node's ranks", NULL);
    hr_add_field(table, &host_field);
    hr_add_fields(table, NULL, blame_fields);
    table->text_rows = TEXT_ROWS;
    table->data_only = run->hosts->len < 2;
    g_autofree struct {
        double waited_for_s, outside_s, ranks;
    } *nodes = g_malloc0_n(run->hosts->len, sizeof *nodes);
    for (size_t i = 0; i < run->rank_count; i++) {
        size_t node = run->ranks[i].node;
        nodes[node].waited_for_s += lateness->waited_for_s[i];
        nodes[node].outside_s += hr_outside_mpi_s(&run->loads[i], run->elapsed_s);
        nodes[node].ranks++;
    }
    for (size_t node = 0; run->timed && lateness->total_s > 0 && node < run->hosts->len; node++) {
        hr_put_text(table, run->hosts->pdata[node]);
        put_blame(table, lateness, nodes[node].waited_for_s,
                  nodes[node].outside_s / nodes[node].ranks);
    }
    hr_sort_rows(table, "waited_for_s", true);
}

static void add_functions(const struct hr_lateness *lateness, struct hr_document *document) {
    struct hr_section *table = hr_add_table(
        document, "late_functions", "Where the late ranks spend the extra time",
        "Sampled CPU time of the ranks that are waited for, against that of the others",
        function_fields);
    table->text_rows = TEXT_ROWS;
    for (size_t i = 0; i < lateness->functions->len; i++) {
        const struct hr_extra_time *time =
            &g_array_index(lateness->functions, struct hr_extra_time, i);
        hr_put_text(table, time->routine->name);
        hr_put_number(table, time->extra_s);
        hr_put_number(table, time->own_s);
        hr_put_number(table, time->others_s);
        hr_put_known_text(table, time->routine->file);
        hr_put_known_integer(table, time->routine->line > 0 ? time->routine->line : -1);
    }
    g_autofree char *who = hr_name_ranks(lateness->late_ranks);
    if (lateness->late_ranks->len > 0)
        hr_add_note(
            table, "Late, with more work than the mean: %s.%s", who,
            hr_row_count(table) ? "" : " No samples show the extra time: it may be off the CPU.");
}

void hr_view_waits(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_lateness *lateness = hr_lateness_of(run);
    add_sites(run, document);
    add_ranks(run, lateness, document);
    add_nodes(run, lateness, document);
    add_functions(lateness, document);
}
