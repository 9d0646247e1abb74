/* The sparse matrix of point-to-point messages. */
#include "postproc/analysis/mpi/calls.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 30 };

static const struct hr_field pair_fields[] = {
    {"rank", "From", HR_KIND_ID, "The sender, in MPI_COMM_WORLD", 0},
    {"peer", "To", HR_KIND_ID, "The receiver; null for another world, or beyond the table's size",
     0},
    {"messages", "Messages", HR_KIND_COUNT, "Messages sent", 0},
    {"bytes", "Data", HR_KIND_BYTES, "Their size", 0},
    {"share", "Share", HR_KIND_SHARE, "Their part of all point-to-point data", HR_BAR},
    {"same_node", "Same node", HR_KIND_FLAG, "Whether both ran on one node", 0},
    {"waited_s", "Waited", HR_KIND_SECONDS, "How long the first rank waited for the second alone",
     HR_ESTIMATE},
    {0}};

static const struct hr_field total_fields[] = {
    {"messages", "Messages", HR_KIND_COUNT, "Point-to-point messages of all ranks", 0},
    {"bytes", "Data", HR_KIND_BYTES, "Their size", 0},
    {"messages_in_node", "Messages inside a node", HR_KIND_SHARE, "The share that left no node",
     HR_BAR},
    {"bytes_in_node", "Data inside a node", HR_KIND_SHARE, "The share that left no node", HR_BAR},
    {0}};

void hr_view_traffic(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_mpi_calls *calls = hr_mpi_calls_of(run);
    struct hr_section *table = hr_add_table(document, "traffic", "Messages between ranks",
                                            "Point-to-point only, largest first", pair_fields);
    table->text_rows = TEXT_ROWS;
    table->abridging = (struct hr_abridging){.matrix = {"rank", "peer", "messages", "bytes"}};
    HR_EACH(pair, &run->profile, traffic) {
        hr_put_integer(table, pair->rank);
        hr_put_known_integer(table, pair->peer);
        hr_put_known_integer(table, pair->messages);
        hr_put_known_integer(table, pair->bytes);
        hr_put_number(table, (double)pair->bytes / calls->bytes);
        hr_put_known_integer(table, hr_same_node(run, pair->rank, pair->peer));
        hr_put_number(table, run->timed ? pair->waited_s : NAN);
    }
    hr_sort_rows(table, "bytes", true);

    struct hr_section *totals = hr_add_record(document, "traffic_totals", "In all",
                                              "Point-to-point messages", total_fields);
    totals->data_only = run->profile.traffic.count == 0;
    hr_put_number(totals, calls->messages);
    hr_put_number(totals, calls->bytes);
    hr_put_number(totals, calls->in_node_messages / calls->messages);
    hr_put_number(totals, calls->in_node_bytes / calls->bytes);
}
