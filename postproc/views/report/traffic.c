/* The sparse matrix of point-to-point messages. */
#include "postproc/analysis/mpi/calls.h"
#include "postproc/analysis/run/rows.h"
#include "postproc/util/sums.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 30 };

static struct hr_traffic pair_at(const hr_packed *pairs, size_t row) {
    return *(const struct hr_traffic *)hr_packed_at(pairs, row);
}

static void add_pairs(const struct hr_run_model *run, struct hr_document *document) {
    g_autoptr(hr_packed) pairs = hr_packed_new(sizeof(struct hr_traffic));
    HR_SCAN(pair, run, traffic)
        hr_packed_append(pairs, pair);
    double all_bytes = hr_mpi_calls_of(run)->bytes;
    struct hr_section *table =
        hr_add_table(document, "traffic", "Messages between ranks",
                     "Point-to-point only, largest first", hr_packed_count(pairs));
    table->text_rows = TEXT_ROWS;
    table->abridging = (struct hr_abridging){
        .matrix = {.from = "rank", .to = "peer", .count = "messages", .amount = "bytes"}};
    HR_ADD_COLUMN(table, "rank", pair_at(pairs, row).rank, "From", HR_KIND_ID,
                  "The sender, in MPI_COMM_WORLD", 0);
    HR_ADD_COLUMN(table, "peer", hr_known(pair_at(pairs, row).peer), "To", HR_KIND_ID,
                  "The receiver; null for another world, or beyond the table's size", 0);
    HR_ADD_COLUMN(table, "messages", hr_known(pair_at(pairs, row).messages), "Messages",
                  HR_KIND_COUNT, "Messages sent", 0);
    HR_ADD_COLUMN(table, "bytes", hr_known(pair_at(pairs, row).bytes), "Data", HR_KIND_BYTES,
                  "Their size", 0);
    HR_ADD_COLUMN(table, "share", hr_amount(pair_at(pairs, row).bytes) / all_bytes, "Share",
                  HR_KIND_SHARE, "Their part of all point-to-point data", HR_BAR);
    HR_ADD_COLUMN(table, "same_node",
                  hr_known(hr_same_node(run, pair_at(pairs, row).rank, pair_at(pairs, row).peer)),
                  "Same node", HR_KIND_FLAG, "Whether both ran on one node", 0);
    HR_ADD_COLUMN(table, "waited_s", run->timed ? pair_at(pairs, row).waited_s : NAN, "Waited",
                  HR_KIND_SECONDS, "How long the first rank waited for the second alone",
                  HR_ESTIMATE);
    hr_sort_rows(table, "bytes", true);
}

static void add_totals(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_mpi_calls *calls = hr_mpi_calls_of(run);
    struct hr_section *record =
        hr_add_record(document, "traffic_totals", "In all", "Point-to-point messages");
    record->data_only = run->profile.traffic.count == 0;
    HR_ADD_COLUMN(record, "messages", calls->messages, "Messages", HR_KIND_COUNT,
                  "Point-to-point messages of all ranks", 0);
    HR_ADD_COLUMN(record, "bytes", calls->bytes, "Data", HR_KIND_BYTES, "Their size", 0);
    HR_ADD_COLUMN(record, "messages_in_node", calls->in_node_messages / calls->messages,
                  "Messages inside a node", HR_KIND_SHARE, "The share that left no node", HR_BAR);
    HR_ADD_COLUMN(record, "bytes_in_node", calls->in_node_bytes / calls->bytes,
                  "Data inside a node", HR_KIND_SHARE, "The share that left no node", HR_BAR);
}

void hr_view_traffic(const struct hr_run_model *run, struct hr_document *document) {
    add_pairs(run, document);
    add_totals(run, document);
}
