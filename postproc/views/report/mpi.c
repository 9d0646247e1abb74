/* MPI calls by function and by call site, and the sizes of their messages. */
#include "postproc/analysis/mpi/calls.h"
#include "postproc/util/sums.h"
#include "postproc/util/words.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/path_figures.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_SITES = 30 };

static double messages_in(const int64_t sizes[HR_SIZE_BINS]) {
    double messages = 0;
    for (int bin = 0; bin < HR_SIZE_BINS; bin++)
        messages += (double)sizes[bin];
    return messages;
}

static double mean_bytes(const struct hr_call_sum *sum) {
    return (hr_amount(sum->bytes_sent) + hr_amount(sum->bytes_read)) / messages_in(sum->sizes);
}

/* Up to the last bin that has any. */
static struct hr_items sizes_of(struct hr_document *document, const struct hr_call_sum *sum) {
    int bins = HR_SIZE_BINS;
    while (bins > 0 && sum->sizes[bins - 1] == 0)
        bins--;
    struct hr_items items = {0};
    for (int bin = 0; bin < bins; bin++)
        hr_add_item(document, &items, NULL, (double)sum->sizes[bin]);
    return items;
}

static bool may_receive(const struct hr_call_sum *sum) {
    return g_str_equal(sum->function->kind, "point-to-point") ||
           g_str_equal(sum->function->kind, "completion") ||
           g_str_equal(sum->function->kind, "collective");
}

static int64_t bytes_received(const struct hr_call_sum *sum) {
    return may_receive(sum) ? hr_known(sum->bytes_received) : HR_NULL_INTEGER;
}

static void explain_unknown_sizes(struct hr_section *table, const GPtrArray *list) {
    static const char lacking[] = "the profile does not hold it.";
    hr_explain_null(table, "bytes_sent", lacking);
    hr_explain_null(table, "bytes_read", lacking);
    hr_explain_null(table, "longest_call_s", lacking);
    for (size_t i = 0; i < list->len; i++) {
        const struct hr_call_sum *sum = list->pdata[i];
        if (may_receive(sum) && sum->bytes_received < 0)
            hr_explain_null(table, "bytes_received",
                            "an earlier Headroom measured the run, or it had an MPI_Isendrecv, a "
                            "receive that was freed unfinished, or over 32,768 receives at once.");
    }
}

static void add_call_columns(struct hr_section *table, const struct hr_run_model *run,
                             const GPtrArray *list, bool by_site) {
    const struct hr_call_sum **sums = (void *)list->pdata;
    double whole_s = hr_rank_time_s(run);
    HR_ADD_COLUMN(table, "function", sums[row]->function->name, "Function", HR_KIND_TEXT,
                  "The MPI function's C name", 0);
    if (by_site)
        hr_add_place_columns(table, run, list->pdata, "site", "Call site",
                             "Where the program calls it");
    HR_ADD_COLUMN(table, "kind", sums[row]->function->kind, "Kind", HR_KIND_TEXT,
                  "point-to-point, completion, collective, one-sided, io or management", HR_DETAIL);
    HR_ADD_COLUMN(table, "share", sums[row]->rank_s / whole_s, "Of the run", HR_KIND_SHARE,
                  "Its time in the mean rank, over the elapsed time. Time in which several "
                  "threads of a rank are in MPI counts once",
                  0);
    HR_ADD_COLUMN(table, "time_s", sums[row]->time_s, "Time", HR_KIND_SECONDS,
                  "Time inside it, summed over ranks and threads", 0);
    HR_ADD_COLUMN(table, "waiting_s", sums[row]->waiting_s, "Waiting", HR_KIND_SECONDS,
                  "The part spent waiting for other ranks", HR_ESTIMATE | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "transfer_s", sums[row]->transfer_s, "Transfer", HR_KIND_SECONDS,
                  "The part that a free network would save", HR_ESTIMATE | HR_DETAIL);
    HR_ADD_COLUMN(table, "calls", sums[row]->calls, "Calls", HR_KIND_COUNT, "Calls by all ranks",
                  0);
    HR_ADD_COLUMN(table, "bytes_sent", hr_known(sums[row]->bytes_sent), "Sent", HR_KIND_BYTES,
                  "Data handed to MPI, for other ranks or a file", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "bytes_received", bytes_received(sums[row]), "Received", HR_KIND_BYTES,
                  "Data in the messages whose receives it completed, or in a collective's results",
                  HR_OPTIONAL | (by_site ? HR_DETAIL : 0));
    HR_ADD_COLUMN(table, "bytes_read", hr_known(sums[row]->bytes_read), "Read", HR_KIND_BYTES,
                  "Data asked of a window or a file", HR_DETAIL);
    HR_ADD_COLUMN(table, "mean_bytes", mean_bytes(sums[row]), "Mean size", HR_KIND_BYTES,
                  "Data in the mean message", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "longest_call_s", sums[row]->longest_s, "Longest call", HR_KIND_SECONDS,
                  "The longest single call on any rank", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "max_rank_s", sums[row]->peak.most, "Top rank's total", HR_KIND_SECONDS,
                  "Time in all its calls on the rank that has most", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "max_rank", sums[row]->peak.most_rank, "On rank", HR_KIND_ID, "That rank",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "sizes", sizes_of(table->document, sums[row]), "Sizes", HR_KIND_COUNT,
                  "Messages by size: empty ones, then those under 4, 16, 64 and so on bytes",
                  HR_LIST | HR_DETAIL);
    hr_explain_null(table, "waiting_s", hr_run_waits_unknown_because(run));
    hr_explain_null(table, "transfer_s", hr_run_waits_unknown_because(run));
    explain_unknown_sizes(table, list);
}

static void note_file_access(struct hr_section *table, const struct hr_run_model *run) {
    const GPtrArray *sums = hr_mpi_calls_of(run)->functions->rows;
    double time_s = 0, written = 0, read = 0;
    for (size_t i = 0; i < sums->len; i++) {
        const struct hr_call_sum *sum = sums->pdata[i];
        if (sum->is_io) {
            time_s += sum->rank_s;
            written += hr_amount(sum->bytes_sent);
            read += hr_amount(sum->bytes_read);
        }
    }
    if (time_s > 0)
        hr_add_note(
            table, "MPI-IO took %s of the run, for %s written and %s read. It is not network time.",
            hr_show(HR_KIND_SHARE, time_s / hr_rank_time_s(run)).text,
            hr_show(HR_KIND_BYTES, written).text, hr_show(HR_KIND_BYTES, read).text);
}

void hr_add_mpi_functions(const struct hr_run_model *run, enum hr_detail detail,
                          struct hr_document *document) {
    const GPtrArray *list = hr_mpi_calls_of(run)->functions->rows;
    struct hr_section *table =
        hr_add_table(document, "mpi", detail == HR_IN_BRIEF ? "Top MPI calls" : "MPI calls",
                     "By function, summed over ranks", list->len);
    add_call_columns(table, run, list, false);
    note_file_access(table, run);
    if (detail == HR_IN_BRIEF)
        hr_show_top_rows(table, "share");
}

static void add_sites(const struct hr_run_model *run, struct hr_document *document) {
    const GPtrArray *list = hr_mpi_calls_of(run)->sites->rows;
    struct hr_section *table = hr_add_table(document, "mpi_sites", "MPI call sites",
                                            "By function and place, summed over ranks", list->len);
    table->text_rows = TEXT_SITES;
    add_call_columns(table, run, list, true);
    if (list->len > 0)
        hr_note_unnamed_python(table, run);
}

static const char *range_of(struct hr_document *document, int bin) {
    struct hr_shown start = hr_show(HR_KIND_BYTES, hr_size_bin_start(bin));
    if (bin == 0)
        return "empty";
    if (bin == HR_SIZE_BINS - 1)
        return hr_printed(document, "%s or more", start.text);
    return hr_printed(document, "%s to under %s", start.text,
                      hr_show(HR_KIND_BYTES, hr_size_bin_start(bin + 1)).text);
}

static void add_sizes(const struct hr_run_model *run, struct hr_document *document) {
    const int64_t *sizes = hr_mpi_calls_of(run)->sizes;
    int bins[HR_SIZE_BINS] = {0};
    size_t count = 0;
    for (int bin = 0; bin < HR_SIZE_BINS; bin++)
        if (sizes[bin] != 0)
            bins[count++] = bin;
    struct hr_section *table = hr_add_table(document, "message_sizes", "Message sizes",
                                            "Of all MPI calls but MPI-IO", count);
    HR_ADD_COLUMN(table, "size", range_of(document, bins[row]), "Size", HR_KIND_TEXT,
                  "The range of sizes", 0);
    HR_ADD_COLUMN(table, "min_bytes", hr_size_bin_start(bins[row]), "From", HR_KIND_BYTES,
                  "The smallest size in that range", HR_DETAIL);
    HR_ADD_COLUMN(table, "messages", sizes[bins[row]], "Messages", HR_KIND_COUNT,
                  "Messages and contributions to collectives", 0);
    HR_ADD_COLUMN(table, "share", (double)sizes[bins[row]] / messages_in(sizes), "Share",
                  HR_KIND_SHARE, "Their share of all messages", HR_BAR);
}

void hr_view_mpi(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_mpi_functions(run, HR_IN_FULL, document);
    add_sites(run, document);
    hr_add_mpi_callers(run, document);
    add_sizes(run, document);
}
