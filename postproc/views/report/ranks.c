/* Time by rank and by thread. */
#include "postproc/analysis/run/rows.h"
#include "postproc/analysis/threads/counters.h"
#include "postproc/analysis/threads/times.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 64 };

/* `state_s` has each row's states. `wait_flags` are for those after MPI. */
static void add_state_columns(struct hr_section *table, const struct hr_run_model *run,
                              const double *const *state_s, unsigned wait_flags) {
    for (int state = 0; state < HR_STATE_COUNT; state++)
        hr_add_state_column(table, run, state, state_s, state > HR_MPI ? wait_flags : 0);
    table->text_rows = TEXT_ROWS;
}

static struct hr_field mpi_io_field(const struct hr_run_model *run) {
    bool any_io = false;
    for (size_t i = 0; i < run->thread_count; i++)
        any_io |= run->threads[i].mpi_io_s > 0;
    return (struct hr_field){"mpi_io_s", "MPI-IO", HR_KIND_SECONDS,
                             "The part of MPI time in file access",
                             HR_OPTIONAL | (any_io ? 0 : HR_DETAIL)};
}

static const struct hr_field off_cpu_field = {
    "off_cpu_s", "Off CPU", HR_KIND_SECONDS,
    "The part of useful time in I/O, asleep or waiting for a shared core",
    HR_OPTIONAL | HR_ESTIMATE};

static double outside_mpi_share(const struct hr_run_model *run, const struct hr_run_rank *rank) {
    const struct hr_rank_load *load = &run->loads[hr_run_rank(run, rank->row->rank) - run->ranks];
    return run->timed && load->threads ? hr_outside_mpi_s(load, run->elapsed_s) / run->elapsed_s
                                       : NAN;
}

static void add_rank_columns(struct hr_section *table, const struct hr_run_model *run,
                             const struct hr_run_rank *ranks, unsigned wait_flags) {
    g_autofree struct hr_thread_times *times = g_new0(struct hr_thread_times, table->row_count);
    g_autofree const double **state_s = g_new(const double *, table->row_count);
    for (size_t i = 0; i < table->row_count; i++) {
        times[i] = hr_rank_times_of(run, &ranks[i]);
        state_s[i] = times[i].state_s;
    }
    bool has_threads = run->counted_threads != run->rank_count;
    HR_ADD_COLUMN(table, "rank", ranks[row].row->rank, "Rank", HR_KIND_ID, "Rank in MPI_COMM_WORLD",
                  0);
    HR_ADD_COLUMN(table, "host", ranks[row].row->host, "Node", HR_KIND_TEXT, "Name of its node",
                  HR_OPTIONAL);
    HR_ADD_COLUMN(table, "threads", ranks[row].counted_threads, "Threads", HR_KIND_COUNT,
                  "Its counted threads", HR_OPTIONAL | (has_threads ? 0 : HR_DETAIL));
    HR_ADD_COLUMN(
        table, "outside_mpi", outside_mpi_share(run, &ranks[row]), "Outside MPI", HR_KIND_SHARE,
        "Its share of time outside MPI. The rank with the most is the one that others wait for",
        HR_BAR | (run->uses_mpi ? 0 : HR_DETAIL));
    add_state_columns(table, run, state_s, wait_flags);
    HR_ADD_FIELD(table, mpi_io_field(run), times[row].mpi_io_s);
    HR_ADD_FIELD(table, off_cpu_field, times[row].off_cpu_s);
    HR_ADD_COLUMN(table, "peak_memory_bytes", hr_known(ranks[row].row->peak_memory_bytes), "Memory",
                  HR_KIND_BYTES, "Largest resident set", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "window_s", ranks[row].row->window_s, "Window", HR_KIND_SECONDS,
                  "Its own measured time", HR_DETAIL);
    HR_ADD_COLUMN(table, "pid", hr_known(ranks[row].row->pid), "Process", HR_KIND_ID, "Process id",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "binding", hr_known_text(ranks[row].row->binding), "Binding", HR_KIND_TEXT,
                  "PUs that it was started on", HR_DETAIL);
    HR_ADD_COLUMN(table, "complete", ranks[row].row->complete != 0, "Complete", HR_KIND_FLAG,
                  "Whether it reached its normal end", HR_DETAIL);
    HR_ADD_COLUMN(table, "ending", hr_known_text(ranks[row].row->ending), "Ending", HR_KIND_TEXT,
                  "How it ended, where that is known", HR_DETAIL);
}

void hr_view_ranks(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *table =
        hr_add_table(document, "ranks", "Ranks", "Times are means over each rank's counted threads",
                     run->rank_count);
    table->abridging.as_bands = true;
    add_rank_columns(table, run, run->ranks, 0);
    if (run->counted_threads > run->rank_count)
        hr_add_note(table, "Times are means over each rank's counted threads.");
}

void hr_add_extreme_ranks(const struct hr_run_model *run, struct hr_document *document) {
    size_t slowest = 0, fastest = 0;
    double most_s = -1, least_s = INFINITY;
    for (size_t i = 0; i < run->rank_count; i++) {
        double outside_s = hr_outside_mpi_s(&run->loads[i], run->elapsed_s);
        if (run->loads[i].threads && outside_s > most_s) {
            most_s = outside_s;
            slowest = i;
        }
        if (run->loads[i].threads && outside_s <= least_s) {
            least_s = outside_s;
            fastest = i;
        }
    }
    if (slowest == fastest)
        return;
    const struct hr_run_rank ranks[] = {run->ranks[slowest], run->ranks[fastest]};
    struct hr_section *table = hr_add_table(document, "extreme_ranks", "Slowest and fastest rank",
                                            "By time outside MPI", G_N_ELEMENTS(ranks));
    HR_ADD_COLUMN(table, "which", row == 0 ? "slowest" : "fastest", "", HR_KIND_TEXT,
                  "slowest or fastest", 0);
    add_rank_columns(table, run, ranks, HR_OPTIONAL);
}

/* One rank's rows of /thread_pus, by thread. */
struct rank_pus {
    struct hr_thread_pu *rows;
    size_t count, next;
};

static int compare_threads(const void *left, const void *right, void *unused G_GNUC_UNUSED) {
    return ((const struct hr_thread_pu *)left)->thread -
           ((const struct hr_thread_pu *)right)->thread;
}

/* Threads must come in their order. */
static struct hr_items pus_of(struct hr_document *document, const struct hr_run_thread *thread,
                              struct rank_pus *pus) {
    if (thread->slot == 0) {
        g_free(pus->rows);
        pus->rows = HR_ROWS_OF(thread->rank->run, thread_pus, thread->rank, &pus->count);
        pus->next = 0;
        g_qsort_with_data(pus->rows, (int)pus->count, sizeof *pus->rows, compare_threads, NULL);
    }
    size_t first = pus->next;
    double sum_s = 0;
    for (; pus->next < pus->count && pus->rows[pus->next].thread == thread->slot; pus->next++)
        sum_s += pus->rows[pus->next].cpu_s;
    struct hr_items items = {0};
    for (size_t i = first; sum_s > 0 && i < pus->next; i++) {
        char name[16];
        g_snprintf(name, sizeof name, "%d", pus->rows[i].pu);
        hr_add_item(document, &items, name, pus->rows[i].cpu_s / sum_s);
    }
    return items;
}

static struct hr_items counts_of(struct hr_document *document, const struct hr_counters *counters,
                                 size_t thread, bool useful) {
    struct hr_items items = {0};
    for (int id = 0; id < HR_MAX_COUNTERS; id++) {
        const struct hr_thread_counter *count = hr_thread_count(counters, thread, id);
        if (counters->sums[id].name)
            hr_add_item(document, &items, counters->sums[id].name,
                        !count   ? NAN
                        : useful ? round(count->useful)
                                 : (double)count->total);
    }
    return items;
}

static const char *role_name(int32_t role) {
    static const char *const names[HR_ROLE_COUNT] = {"main", "program", "openmp",
                                                     "mpi",  "gpu",     "helper"};
    return role >= 0 && role < HR_ROLE_COUNT ? names[role] : NULL;
}

static void add_kernel_columns(struct hr_section *table, const struct hr_run_thread *threads) {
    HR_ADD_COLUMN(table, "cpu_s", hr_row_of(&threads[row]).cpu_s, "CPU", HR_KIND_SECONDS,
                  "CPU time", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "runnable_s", hr_row_of(&threads[row]).runnable_s, "Runnable",
                  HR_KIND_SECONDS, "Ready to run while another task had its PU", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "voluntary_switches",
                  hr_known(hr_row_of(&threads[row]).voluntary_switches), "Waits", HR_KIND_COUNT,
                  "Context switches to wait", HR_DETAIL);
    HR_ADD_COLUMN(table, "involuntary_switches",
                  hr_known(hr_row_of(&threads[row]).involuntary_switches), "Preempted",
                  HR_KIND_COUNT, "Context switches by force", HR_DETAIL);
    HR_ADD_COLUMN(table, "minor_faults", hr_known(hr_row_of(&threads[row]).minor_faults),
                  "Minor faults", HR_KIND_COUNT, "Page faults without I/O", HR_DETAIL);
    HR_ADD_COLUMN(table, "major_faults", hr_known(hr_row_of(&threads[row]).major_faults),
                  "Major faults", HR_KIND_COUNT, "Page faults with I/O", HR_DETAIL);
    HR_ADD_COLUMN(table, "read_bytes", hr_known(hr_row_of(&threads[row]).read_bytes), "Read",
                  HR_KIND_BYTES, "Read through system calls", HR_DETAIL);
    HR_ADD_COLUMN(table, "written_bytes", hr_known(hr_row_of(&threads[row]).written_bytes),
                  "Written", HR_KIND_BYTES, "Written through system calls", HR_DETAIL);
}

void hr_view_threads(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_run_thread *threads = run->threads;
    const struct hr_counters *counters = hr_counters_of(run);
    struct rank_pus pus = {0};
    g_autofree const double **state_s = g_new(const double *, run->thread_count);
    for (size_t i = 0; i < run->thread_count; i++)
        state_s[i] = threads[i].state_s;

    struct hr_section *table =
        hr_add_table(document, "threads", "Threads", "A thread's states sum to the elapsed time",
                     run->thread_count);
    table->abridging =
        (struct hr_abridging){.in_json = true, .as_bands = true, .counted = "counted"};
    HR_ADD_COLUMN(table, "rank", threads[row].rank->row->rank, "Rank", HR_KIND_ID,
                  "Rank in MPI_COMM_WORLD", 0);
    HR_ADD_COLUMN(table, "thread", threads[row].slot, "Thread", HR_KIND_ID,
                  "A slot that successive threads reuse; 0 is the main thread", 0);
    HR_ADD_COLUMN(table, "tid", hr_known(hr_row_of(&threads[row]).tid), "TID", HR_KIND_ID,
                  "Kernel id of the slot's latest thread", HR_DETAIL);
    HR_ADD_COLUMN(table, "role", role_name(hr_row_of(&threads[row]).role), "Role", HR_KIND_TEXT,
                  "main, or who started it: program, openmp or mpi", 0);
    HR_ADD_COLUMN(
        table, "counted", threads[row].counted, "Counted", HR_KIND_FLAG,
        "Whether it enters the efficiencies. MPI's threads and those that hardly ran do not", 0);
    add_state_columns(table, run, state_s, 0);
    HR_ADD_FIELD(table, mpi_io_field(run), threads[row].mpi_io_s);
    HR_ADD_FIELD(table, off_cpu_field, hr_off_cpu_s(run, &threads[row]));
    add_kernel_columns(table, threads);
    HR_ADD_COLUMN(table, "pus", pus_of(document, &threads[row], &pus), "PUs", HR_KIND_SHARE,
                  "Share of its CPU time on each PU, by OS index", HR_MAP | HR_DETAIL);
    HR_ADD_COLUMN(table, "counters", counts_of(document, counters, row, false), "Counters",
                  HR_KIND_COUNT, "Exact totals over the window", HR_MAP | HR_DETAIL);
    HR_ADD_COLUMN(table, "useful_counters", counts_of(document, counters, row, true),
                  "Useful counters", HR_KIND_COUNT, "The part of those in useful time",
                  HR_MAP | HR_DETAIL | HR_ESTIMATE);
    g_free(pus.rows);
    const char *why = "`--view counters` gives each counter's reason.";
    hr_explain_null(table, "counters", why);
    hr_explain_null(table, "useful_counters", why);
    hr_explain_null(table, NULL, "the kernel did not give it for this thread.");
}
