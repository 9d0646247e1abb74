/* What ran, and how well. */
#include "postproc/analysis/findings/headline.h"
#include "postproc/analysis/mpi/ending.h"
#include "postproc/analysis/run/useful_time.h"
#include "postproc/analysis/threads/times.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

static void add_possible_speedup(const struct hr_run_model *run, struct hr_section *record) {
    struct hr_headline possible = hr_headline_of(run);
    HR_ADD_COLUMN(record, "possible_speedup", possible.speedup, "Possible speedup", HR_KIND_SPEEDUP,
                  "From acting on all findings that have a number, with no second saved twice",
                  HR_ESTIMATE);
    HR_ADD_COLUMN(record, "possible_speedup_low", possible.low, "At least", HR_KIND_SPEEDUP,
                  "The same from the low end of each finding's range", HR_ESTIMATE | HR_DETAIL);
    HR_ADD_COLUMN(record, "possible_speedup_high", possible.high, "At most", HR_KIND_SPEEDUP,
                  "The same from the high end of each", HR_ESTIMATE | HR_DETAIL);
    HR_ADD_COLUMN(record, "possible_speedup_omits", hr_known_text(possible.omits), "Or more, as",
                  HR_KIND_TEXT, "Why more may be gained than that figure counts", 0);
    hr_explain_null(record, "possible_speedup", possible.unknown_because);
    hr_explain_null(record, "possible_speedup_low", possible.unknown_because);
    hr_explain_null(record, "possible_speedup_high", possible.unknown_because);
}

static double known_count(int64_t count) { return count > 0 ? (double)count : NAN; }

static void add_batch_job(const struct hr_run_model *run, struct hr_section *record) {
    static const struct hr_batch_job none = {.partition = "", .time_limit_s = NAN};
    const struct hr_batch_job *job =
        run->profile.batch_job.count ? run->profile.batch_job.rows : &none;
    HR_ADD_COLUMN(record, "user", hr_known_text(run->info->user), "User", HR_KIND_TEXT,
                  "Who ran it", HR_DETAIL);
    HR_ADD_COLUMN(record, "account", hr_known_text(run->info->account), "Account", HR_KIND_TEXT,
                  "The Slurm job's account", HR_DETAIL);
    HR_ADD_COLUMN(record, "partition", hr_known_text(job->partition), "Partition", HR_KIND_TEXT,
                  "The Slurm job's partition", HR_DETAIL);
    HR_ADD_COLUMN(record, "job_cpus", known_count(job->cpus), "Job's CPUs", HR_KIND_COUNT,
                  "CPUs that Slurm gave the job, on all nodes", HR_DETAIL);
    HR_ADD_COLUMN(record, "job_memory_bytes", known_count(job->memory_bytes), "Job's memory",
                  HR_KIND_BYTES, "Memory that Slurm gave the job, on all nodes", HR_DETAIL);
    HR_ADD_COLUMN(record, "job_time_limit_s", job->time_limit_s, "Job's time limit",
                  HR_KIND_SECONDS, "Time that Slurm gave the job", HR_DETAIL);
}

void hr_view_run(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *record = hr_add_record(document, "run", "Run", "What ran");
    HR_ADD_COLUMN(record, "program", hr_known_text(hr_run_program(run)), "Program", HR_KIND_TEXT,
                  "Executable of the lowest rank", 0);
    HR_ADD_COLUMN(record, "command", hr_known_text(run->info->command), "Command", HR_KIND_TEXT,
                  "Command line of the lowest rank", 0);
    HR_ADD_COLUMN(record, "name", hr_known_text(run->info->name), "Name", HR_KIND_TEXT,
                  "From HEADROOM_NAME", 0);
    HR_ADD_COLUMN(record, "job", hr_known_text(run->info->job), "Slurm job", HR_KIND_TEXT,
                  "The Slurm job's id", 0);
    HR_ADD_COLUMN(record, "kind", run->timed ? "timed" : "count", "Kind", HR_KIND_TEXT,
                  "timed, or count for a slowed run", HR_DETAIL);
    HR_ADD_COLUMN(record, "ranks", run->info->ranks, "Ranks", HR_KIND_COUNT,
                  "Size of MPI_COMM_WORLD, or 1", 0);
    HR_ADD_COLUMN(record, "threads", run->timed ? (double)run->counted_threads : NAN, "Threads",
                  HR_KIND_COUNT, "Counted threads of all ranks", 0);
    HR_ADD_COLUMN(record, "nodes", run->hosts->len, "Nodes", HR_KIND_COUNT,
                  "Hosts that the ranks ran on", 0);
    HR_ADD_COLUMN(
        record, "elapsed_s", run->elapsed_s, "Elapsed", HR_KIND_SECONDS,
        "The longest window, from MPI_Init to MPI_Finalize or else over the whole process", 0);
    HR_ADD_COLUMN(record, "total_s", run->total_s, "Total", HR_KIND_SECONDS,
                  "With start-up and shut-down", 0);
    HR_ADD_COLUMN(record, "own_cost_s", run->own_cost_s, "Headroom's cost", HR_KIND_SECONDS,
                  "Time that measuring took from the thread that it slowed most. Ranks that meet "
                  "often may lose a few times as much",
                  HR_ESTIMATE);
    HR_ADD_COLUMN(record, "complete", run->complete, "Complete", HR_KIND_FLAG,
                  "Whether every rank reached its normal end", 0);
    HR_ADD_COLUMN(record, "ending", hr_ending_of(run)->how, "Ended by", HR_KIND_TEXT,
                  "How an incomplete run ended, where that is known", 0);
    HR_ADD_COLUMN(record, "missing_ranks", hr_ending_of(run)->missing_ranks, "Missing ranks",
                  HR_KIND_TEXT, "Ranks whose data is gone: not counted", 0);
    add_possible_speedup(run, record);
    add_batch_job(run, record);
    hr_explain_null(record, "threads", "`headroom count` does not tell threads apart.");
    HR_EACH(note, &run->profile, notes)
        hr_add_note(record, "Note on %s: %s", note->topic, note->text);
}

struct hr_section *hr_add_efficiency_tree(const struct hr_run_model *run,
                                          struct hr_document *document) {
    struct hr_section *tree =
        hr_add_record(document, "efficiency", "Efficiency",
                      "1 is perfect, and each parent is the product of its children");
    for (int id = 0; id < HR_EFFICIENCY_COUNT; id++)
        HR_ADD_FIELD(tree, hr_efficiency_field(run, id), run->metrics.efficiency[id]);
    hr_explain_null(tree, NULL, hr_run_unknown_because(run));
    return tree;
}

/* The summary leaves out a speedup of 1.00, which says nothing that the tree does not. */
void hr_add_speedups(const struct hr_run_model *run, enum hr_detail detail,
                     struct hr_document *document) {
    struct hr_section *record =
        hr_add_record(document, "speedups", "Parallel bounds",
                      "The most that an ideal in one respect could gain, with the same work");
    bool all_slight = true;
    for (int id = 0; id < HR_SPEEDUP_COUNT; id++) {
        double speedup = run->metrics.speedup[id];
        bool left_out = detail == HR_IN_BRIEF && id > HR_SPEEDUP_PERFECT_RUNTIME_AND_BALANCE &&
                        !(speedup > 1 + HR_NOTICEABLE);
        HR_ADD_FIELD(record, hr_with_flags(hr_speedup_field(run, id), left_out ? HR_DETAIL : 0),
                     speedup);
        all_slight &= speedup <= 1 + HR_NOTICEABLE;
    }
    hr_explain_null(record, NULL, hr_run_unknown_because(run));
    record->data_only =
        detail == HR_IN_BRIEF ? all_slight || !run->complete : !run->timed || run->cut_short;
}

void hr_view_efficiency(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *tree = hr_add_efficiency_tree(run, document);
    if (hr_lacks_cores(run))
        hr_add_note(tree, "This is as measured, while threads waited for cores.");
    if (hr_looks_hung(run))
        hr_add_note(tree, "This includes the waits of what may be a hang, so it says little about "
                          "the program.");
    hr_add_speedups(run, HR_IN_FULL, document);
}

void hr_view_states(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_thread_times sum = hr_sum_thread_times(run, run->threads, run->thread_count);
    double whole_s = run->threads_unmeasured ? NAN : hr_thread_time_s(run);
    struct hr_section *record = hr_add_record(document, "states", "Where the threads' time went",
                                              "Shares of all counted threads' time");
    HR_ADD_COLUMN(record, "useful", sum.state_s[HR_USEFUL] / whole_s, "Useful", HR_KIND_SHARE,
                  "In the program's code", HR_BAR);
    HR_ADD_COLUMN(record, "useful_off_cpu", sum.off_cpu_s / whole_s, "Off the CPU", HR_KIND_SHARE,
                  "The part of that in I/O, asleep or waiting for a shared core",
                  HR_BAR | HR_ESTIMATE | HR_LEVEL(1));
    HR_ADD_COLUMN(record, "mpi", sum.state_s[HR_MPI] / whole_s, "In MPI", HR_KIND_SHARE,
                  "Inside an MPI call", HR_BAR);
    HR_ADD_COLUMN(record, "mpi_io", sum.mpi_io_s / whole_s, "MPI-IO", HR_KIND_SHARE,
                  "The part of that in file access", HR_BAR | HR_LEVEL(1));
    HR_ADD_COLUMN(record, "mpi_idle", sum.state_s[HR_MPI_IDLE] / whole_s, "Idle during MPI",
                  HR_KIND_SHARE, "Waiting while the main thread is in MPI", HR_BAR);
    HR_ADD_COLUMN(record, "omp_imbalance", sum.state_s[HR_OMP_IMBALANCE] / whole_s,
                  "Thread imbalance", HR_KIND_SHARE, "Waiting at barriers or for tasks", HR_BAR);
    HR_ADD_COLUMN(record, "omp_overhead", sum.state_s[HR_OMP_OVERHEAD] / whole_s, "OpenMP overhead",
                  HR_KIND_SHARE, "Forking, joining and fetching work", HR_BAR);
    HR_ADD_COLUMN(record, "lock", sum.state_s[HR_LOCK] / whole_s, "Locks", HR_KIND_SHARE,
                  "Waiting for locks and pthread objects", HR_BAR);
    HR_ADD_COLUMN(record, "idle", sum.state_s[HR_IDLE] / whole_s, "Idle", HR_KIND_SHARE,
                  "A worker outside any parallel region", HR_BAR);
    for (size_t i = 0; i < record->columns->len; i++)
        if (hr_cell_at(record, 0, i).number == 0)
            hr_column_at(record, i)->field.flags |= HR_DETAIL;
    record->data_only = isnan(whole_s);
    hr_explain_null(record, NULL,
                    isnan(whole_s) ? hr_run_unknown_because(run) : "CPU times are unknown.");
}
