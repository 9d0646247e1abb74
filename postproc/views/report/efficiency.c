/* What ran, and how well. */
#include "postproc/analysis/mpi/ending.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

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
    {"own_cost_s", "Headroom's cost", HR_KIND_SECONDS,
     "Time that measuring took from the thread that it slowed most", HR_ESTIMATE},
    {"complete", "Complete", HR_KIND_FLAG, "Whether every rank reached its normal end", 0},
    {"ending", "Ended by", HR_KIND_TEXT, "How an incomplete run ended, where that is known", 0},
    {"missing_ranks", "Missing ranks", HR_KIND_TEXT, "Ranks whose data is gone: not counted", 0},
    {0}};

static const struct hr_field state_fields[] = {
    {"useful", "Useful", HR_KIND_SHARE, "In the program's code", HR_BAR},
    {"useful_off_cpu", "Off the CPU", HR_KIND_SHARE,
     "The part of that in I/O, asleep or waiting for a shared core",
     HR_BAR | HR_ESTIMATE | HR_LEVEL(1)},
    {"mpi", "In MPI", HR_KIND_SHARE, "Inside an MPI call", HR_BAR},
    {"mpi_io", "MPI-IO", HR_KIND_SHARE, "The part of that in file access", HR_BAR | HR_LEVEL(1)},
    {"mpi_idle", "Idle during MPI", HR_KIND_SHARE, "Waiting while the main thread is in MPI",
     HR_BAR},
    {"omp_imbalance", "Thread imbalance", HR_KIND_SHARE, "Waiting at barriers or for tasks",
     HR_BAR},
    {"omp_overhead", "OpenMP overhead", HR_KIND_SHARE, "Forking, joining and fetching work",
     HR_BAR},
    {"lock", "Locks", HR_KIND_SHARE, "Waiting for locks and pthread objects", HR_BAR},
    {"idle", "Idle", HR_KIND_SHARE, "A worker outside any parallel region", HR_BAR},
    {0}};

static void add_run(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *record = hr_add_record(document, "run", "Run", "What ran", run_fields);
    hr_put_known_text(record, hr_run_program(run));
    hr_put_known_text(record, run->info->command);
    hr_put_known_text(record, run->info->name);
    hr_put_known_text(record, run->info->job);
    hr_put_text(record, run->timed ? "timed" : "count");
    hr_put_integer(record, run->info->ranks);
    hr_put_known_integer(record, run->timed ? (int64_t)run->counted_threads : -1);
    hr_explain_null(record, "threads", "`headroom count` does not tell threads apart.");
    hr_put_integer(record, run->hosts->len);
    hr_put_number(record, run->elapsed_s);
    hr_put_number(record, run->total_s);
    hr_put_number(record, run->own_cost_s);
    hr_put_integer(record, run->complete);
    hr_put_text(record, hr_ending_of(run)->how);
    hr_put_text(record, hr_ending_of(run)->missing_ranks);
    HR_EACH(note, &run->profile, notes)
        hr_add_note(record, "Note on %s: %s", note->topic, note->text);
}

void hr_add_efficiency_tree(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *tree =
        hr_add_record(document, "efficiency", "Efficiency",
                      "1 is perfect, and each parent is the product of its children", NULL);
    hr_add_efficiency_fields(tree, run, NULL);
    hr_put_numbers(tree, run->metrics.efficiency, HR_EFFICIENCY_COUNT);
    hr_explain_null(tree, NULL, hr_run_unknown_because(run));

    struct hr_section *speedups =
        hr_add_record(document, "speedups", "Possible speedups",
                      "How much faster the run would be if one thing changed", NULL);
    hr_add_speedup_fields(speedups, run, NULL);
    hr_put_numbers(speedups, run->metrics.speedup, HR_SPEEDUP_COUNT);
    hr_explain_null(speedups, NULL, hr_run_unknown_because(run));
    speedups->data_only = !run->timed;
}

static void add_states(const struct hr_run_model *run, struct hr_document *document) {
    double state_s[HR_STATE_COUNT] = {0}, off_cpu_s = 0, io_s = 0;
    for (const struct hr_run_thread *thread = run->threads;
         thread < run->threads + run->thread_count; thread++) {
        if (!thread->counted)
            continue;
        for (int state = 0; state < HR_STATE_COUNT; state++)
            state_s[state] += thread->state_s[state];
        off_cpu_s += thread->off_cpu_s;
        io_s += thread->mpi_io_s;
    }
    struct hr_section *record = hr_add_record(document, "states", "Where the threads' time went",
                                              "Shares of all counted threads' time", state_fields);
    double whole_s = run->threads_unmeasured ? NAN : hr_thread_time_s(run);
    for (int state = 0; state < HR_STATE_COUNT; state++) {
        hr_put_number(record, state_s[state] / whole_s);
        if (state == HR_USEFUL || state == HR_MPI)
            hr_put_number(record, (state == HR_MPI ? io_s : off_cpu_s) / whole_s);
    }
    for (size_t i = 0; i < record->columns->len; i++)
        if (hr_cell_at(record, 0, i).number == 0)
            hr_column_at(record, i)->field.flags |= HR_DETAIL;
    record->data_only = isnan(whole_s);
    hr_explain_null(record, NULL,
                    isnan(whole_s) ? hr_run_unknown_because(run) : "CPU times are unknown.");
}

void hr_view_efficiency(const struct hr_run_model *run, struct hr_document *document) {
    add_run(run, document);
    hr_add_efficiency_tree(run, document);
    add_states(run, document);
}
