/* MPI calls by function and by call site, and the sizes of their messages. */
#include "postproc/analysis/mpi/calls.h"
#include "postproc/util/words.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_SITES = 30 };

static const struct hr_field function_field[] = {
    {"function", "Function", HR_KIND_TEXT, "The MPI function's C name", 0}, {0}};

static const struct hr_field call_fields[] = {
    {"kind", "Kind", HR_KIND_TEXT,
     "point-to-point, completion, collective, one-sided, io or management", HR_DETAIL},
    {"share", "Of the run", HR_KIND_SHARE, "Its time in the mean rank, over the elapsed time", 0},
    {"time_s", "Time", HR_KIND_SECONDS, "Time inside it, summed over ranks", 0},
    {"waiting_s", "Waiting", HR_KIND_SECONDS, "The part spent waiting for other ranks",
     HR_ESTIMATE | HR_OPTIONAL},
    {"transfer_s", "Transfer", HR_KIND_SECONDS, "The part that a free network would save",
     HR_ESTIMATE | HR_DETAIL},
    {"calls", "Calls", HR_KIND_COUNT, "Calls by all ranks", 0},
    {"bytes_sent", "Sent", HR_KIND_BYTES, "Data handed to MPI, for other ranks or a file",
     HR_OPTIONAL},
    {"bytes_read", "Read", HR_KIND_BYTES, "Data asked of a window or a file", HR_DETAIL},
    {"mean_bytes", "Mean size", HR_KIND_BYTES, "Data in the mean message", HR_OPTIONAL},
    {"max_rank_s", "Longest", HR_KIND_SECONDS, "Time of the rank that spent longest in it",
     HR_OPTIONAL},
    {"max_rank", "On rank", HR_KIND_ID, "That rank", HR_DETAIL},
    {"sizes", "Sizes", HR_KIND_COUNT,
     "Messages by size: empty ones, then those under 4, 16, 64 and so on bytes",
     HR_LIST | HR_DETAIL},
    {0}};

static const struct hr_field size_fields[] = {
    {"size", "Size", HR_KIND_TEXT, "The range of sizes", 0},
    {"min_bytes", "From", HR_KIND_BYTES, "The smallest size in that range", HR_DETAIL},
    {"messages", "Messages", HR_KIND_COUNT, "Messages and contributions to collectives", 0},
    {"share", "Share", HR_KIND_SHARE, "Their share of all messages", HR_BAR},
    {0}};

static void put_calls(struct hr_section *table, const struct hr_call_sum *sum, double whole_s) {
    double messages = 0;
    int bins = 0;
    for (int bin = 0; bin < HR_SIZE_BINS; bin++) {
        messages += (double)sum->sizes[bin];
        bins = sum->sizes[bin] ? bin + 1 : bins;
    }
    hr_put_text(table, sum->function->kind);
    hr_put_number(table, sum->time_s / whole_s);
    hr_put_number(table, sum->time_s);
    hr_put_number(table, sum->waiting_s);
    hr_put_number(table, sum->transfer_s);
    hr_put_integer(table, sum->calls);
    hr_put_integer(table, sum->bytes_sent);
    hr_put_integer(table, sum->bytes_read);
    hr_put_number(table, ((double)sum->bytes_sent + (double)sum->bytes_read) / messages);
    hr_put_number(table, sum->peak.most);
    hr_put_integer(table, sum->peak.most_rank);
    hr_put_items(table);
    for (int bin = 0; bin < bins; bin++)
        hr_put_item(table, NULL, (double)sum->sizes[bin]);
}

static void fill_calls(struct hr_section *table, const struct hr_run_model *run, bool by_site) {
    hr_add_fields(table, NULL, function_field);
    if (by_site)
        hr_add_place_fields(table, "site", "Call site", "Where the program calls it");
    hr_add_fields(table, NULL, call_fields);
    const struct hr_mpi_calls *calls = hr_mpi_calls_of(run);
    const GPtrArray *sums = (by_site ? calls->sites : calls->functions)->rows;
    double whole_s = hr_rank_time_s(run);
    for (size_t i = 0; i < sums->len; i++) {
        const struct hr_call_sum *sum = sums->pdata[i];
        hr_put_text(table, sum->function->name);
        if (by_site)
            hr_put_place(table, run, sum->key.module, sum->key.offset);
        put_calls(table, sum, whole_s);
    }
    hr_explain_null(table, "waiting_s", hr_run_waits_unknown_because(run));
    hr_explain_null(table, "transfer_s", hr_run_waits_unknown_because(run));
}

static void note_file_access(struct hr_section *table, const struct hr_run_model *run) {
    const GPtrArray *sums = hr_mpi_calls_of(run)->functions->rows;
    double time_s = 0, written = 0, read = 0;
    for (size_t i = 0; i < sums->len; i++) {
        const struct hr_call_sum *sum = sums->pdata[i];
        if (sum->is_io) {
            time_s += sum->time_s;
            written += (double)sum->bytes_sent;
            read += (double)sum->bytes_read;
        }
    }
    if (time_s > 0)
        hr_add_note(
            table, "MPI-IO took %s of the run, for %s written and %s read. It is not network time.",
            hr_show(HR_KIND_SHARE, time_s / hr_rank_time_s(run)).text,
            hr_show(HR_KIND_BYTES, written).text, hr_show(HR_KIND_BYTES, read).text);
}

struct hr_section *hr_add_mpi_functions(const struct hr_run_model *run,
                                        struct hr_document *document) {
    struct hr_section *table =
        hr_add_table(document, "mpi", "MPI calls", "By function, summed over ranks", NULL);
    fill_calls(table, run, false);
    note_file_access(table, run);
    return table;
}

static void add_sizes(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "message_sizes", "Message sizes",
                                            "Of all MPI calls but MPI-IO", size_fields);
    const int64_t *sizes = hr_mpi_calls_of(run)->sizes;
    double messages = 0;
    for (int bin = 0; bin < HR_SIZE_BINS; bin++)
        messages += (double)sizes[bin];
    for (int bin = 0; bin < HR_SIZE_BINS; bin++) {
        if (sizes[bin] == 0)
            continue;
        struct hr_shown start = hr_show(HR_KIND_BYTES, hr_size_bin_start(bin));
        if (bin == 0)
            hr_put_text(table, "empty");
        else if (bin == HR_SIZE_BINS - 1)
            hr_put_format(table, "%s or more", start.text);
        else
            hr_put_format(table, "%s to under %s", start.text,
                          hr_show(HR_KIND_BYTES, hr_size_bin_start(bin + 1)).text);
        hr_put_number(table, hr_size_bin_start(bin));
        hr_put_integer(table, sizes[bin]);
        hr_put_number(table, (double)sizes[bin] / messages);
    }
}

void hr_view_mpi(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_mpi_functions(run, document);
    struct hr_section *sites = hr_add_table(document, "mpi_sites", "MPI call sites",
                                            "By function and place, summed over ranks", NULL);
    sites->text_rows = TEXT_SITES;
    fill_calls(sites, run, true);
    add_sizes(run, document);
}
