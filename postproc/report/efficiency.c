/* What ran, and how well. */
#include "postproc/report/views.h"

static const struct hr_field run_fields[] = {
    {"program", "Program", HR_KIND_TEXT, "Executable of the lowest rank", 0},
    {"command", "Command", HR_KIND_TEXT, "Command line of the lowest rank", 0},
    {"name", "Name", HR_KIND_TEXT, "From HEADROOM_NAME", 0},
    {"job", "Slurm job", HR_KIND_TEXT, "The Slurm job's id", 0},
    {"kind", "Kind", HR_KIND_TEXT, "timed, or count for a slowed run", HR_DETAIL},
    {"ranks", "Ranks", HR_KIND_COUNT, "Size of MPI_COMM_WORLD, or 1", 0},
    {"threads", "Threads", HR_KIND_COUNT, "Counted threads of all ranks", 0},
    {"nodes", "Nodes", HR_KIND_COUNT, "Hosts that the ranks ran on", 0},
    {"elapsed_s", "Elapsed", HR_KIND_SECONDS,
     "The longest window, from MPI_Init to MPI_Finalize or else over the whole process", 0},
    {"total_s", "Total", HR_KIND_SECONDS, "With start-up and shut-down", 0},
    {"complete", "Complete", HR_KIND_FLAG, "Whether every rank reached its normal end", 0},
    {0}};

static void add_run(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *record = hr_add_record(document, "run", "Run", "What ran", run_fields);
    hr_put_known_text(record, hr_run_program(run));
    hr_put_known_text(record, run->info->command);
    hr_put_known_text(record, run->info->name);
    hr_put_known_text(record, run->info->job);
    hr_put_text(record, run->timed ? "timed" : "count");
    hr_put_integer(record, run->info->ranks);
    hr_put_integer(record, (int64_t)run->counted_threads);
    hr_put_integer(record, run->hosts->len);
    hr_put_number(record, run->elapsed_s);
    hr_put_number(record, run->total_s);
    hr_put_integer(record, run->complete);
}

void hr_view_efficiency(const struct hr_run_model *run, struct hr_document *document) {
    add_run(run, document);
    struct hr_section *tree = hr_add_record(
        document, "efficiency", "Efficiency",
        "1 is perfect, and each parent is the product of its children", hr_efficiency_fields);
    for (int i = 0; i < HR_EFFICIENCY_COUNT; i++)
        hr_put_number(tree, run->metrics.efficiency[i]);
    hr_explain_null(tree, NULL, hr_run_unknown_because(run));
    struct hr_section *speedups =
        hr_add_record(document, "speedups", "Possible speedups",
                      "How much faster the run would be if one thing changed", hr_speedup_fields);
    for (int i = 0; i < HR_SPEEDUP_COUNT; i++)
        hr_put_number(speedups, run->metrics.speedup[i]);
    hr_explain_null(speedups, NULL, hr_run_unknown_because(run));
}
