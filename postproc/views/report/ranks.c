/* Time by rank and by thread. */
#include "postproc/analysis/threads/counters.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 64 };

static const struct hr_field rank_head[] = {
    {"rank", "Rank", HR_KIND_ID, "Rank in MPI_COMM_WORLD", 0},
    {"host", "Node", HR_KIND_TEXT, "Name of its node", HR_OPTIONAL},
    {"threads", "Threads", HR_KIND_COUNT, "Its counted threads", HR_OPTIONAL},
    {"outside_mpi", "Outside MPI", HR_KIND_SHARE,
     "Its share of time outside MPI. The rank with the most is the one that others wait for",
     HR_BAR},
    {0}};

static const struct hr_field parts[] = {
    {"mpi_io_s", "MPI-IO", HR_KIND_SECONDS, "The part of MPI time in file access", HR_OPTIONAL},
    {"off_cpu_s", "Off CPU", HR_KIND_SECONDS,
     "The part of useful time in I/O, asleep or waiting for a shared core",
     HR_OPTIONAL | HR_ESTIMATE},
    {0}};

static const struct hr_field rank_tail[] = {
    {"peak_memory_bytes", "Memory", HR_KIND_BYTES, "Largest resident set", HR_OPTIONAL},
    {"window_s", "Window", HR_KIND_SECONDS, "Its own measured time", HR_DETAIL},
    {"pid", "Process", HR_KIND_ID, "Process id", HR_DETAIL},
    {"binding", "Binding", HR_KIND_TEXT, "PUs that it was started on", HR_DETAIL},
    {"complete", "Complete", HR_KIND_FLAG, "Whether it reached its normal end", HR_DETAIL},
    {"ending", "Ending", HR_KIND_TEXT, "How it ended, where that is known", HR_DETAIL},
    {0}};

static const struct hr_field thread_head[] = {
    {"rank", "Rank", HR_KIND_ID, "Rank in MPI_COMM_WORLD", 0},
    {"thread", "Thread", HR_KIND_ID, "A slot that successive threads reuse; 0 is the main thread",
     0},
    {"tid", "TID", HR_KIND_ID, "Kernel id of the slot's latest thread", HR_DETAIL},
    {"role", "Role", HR_KIND_TEXT, "main, or who started it: program, openmp or mpi", 0},
    {"counted", "Counted", HR_KIND_FLAG,
     "Whether it enters the efficiencies. MPI's threads and those that hardly ran do not", 0},
    {0}};

static const struct hr_field thread_tail[] = {
    {"cpu_s", "CPU", HR_KIND_SECONDS, "CPU time", HR_OPTIONAL},
    {"runnable_s", "Runnable", HR_KIND_SECONDS, "Ready to run while another task had its PU",
     HR_OPTIONAL},
    {"voluntary_switches", "Waits", HR_KIND_COUNT, "Context switches to wait", HR_DETAIL},
    {"involuntary_switches", "Preempted", HR_KIND_COUNT, "Context switches by force", HR_DETAIL},
    {"minor_faults", "Minor faults", HR_KIND_COUNT, "Page faults without I/O", HR_DETAIL},
    {"major_faults", "Major faults", HR_KIND_COUNT, "Page faults with I/O", HR_DETAIL},
    {"read_bytes", "Read", HR_KIND_BYTES, "Read through system calls", HR_DETAIL},
    {"written_bytes", "Written", HR_KIND_BYTES, "Written through system calls", HR_DETAIL},
    {"pus", "PUs", HR_KIND_SHARE, "Share of its CPU time on each PU, by OS index",
     HR_MAP | HR_DETAIL},
    {"counters", "Counters", HR_KIND_COUNT, "Exact totals over the window", HR_MAP | HR_DETAIL},
    {"useful_counters", "Useful counters", HR_KIND_COUNT, "The part of those in useful time",
     HR_MAP | HR_DETAIL | HR_ESTIMATE},
    {0}};

static void add_time_fields(struct hr_section *table, const struct hr_run_model *run) {
    hr_add_state_fields(table, run);
    hr_add_fields(table, NULL, parts);
    bool any_io = false;
    for (size_t i = 0; i < run->thread_count; i++)
        any_io |= run->threads[i].mpi_io_s > 0;
    if (!any_io)
        hr_flag_column(table, "mpi_io_s", HR_DETAIL);
    table->text_rows = TEXT_ROWS;
}

static void put_rank(struct hr_section *table, const struct hr_run_model *run, size_t index) {
    const struct hr_run_rank *rank = &run->ranks[index];
    double state_s[HR_STATE_COUNT] = {0}, io_s = 0, off_cpu_s = 0;
    for (const struct hr_run_thread *thread = rank->threads;
         thread < rank->threads + rank->thread_count; thread++) {
        if (!thread->counted)
            continue;
        for (int state = 0; state < HR_STATE_COUNT; state++)
            state_s[state] += thread->state_s[state];
        io_s += thread->mpi_io_s;
        off_cpu_s += thread->off_cpu_s;
    }
    double threads = (double)rank->counted_threads;
    bool judged = run->timed && run->loads[index].threads;
    hr_put_integer(table, rank->row->rank);
    hr_put_text(table, rank->row->host);
    hr_put_number(table, threads);
    hr_put_number(table, judged
                             ? hr_outside_mpi_s(&run->loads[index], run->elapsed_s) / run->elapsed_s
                             : NAN);
    hr_put_states(table, run, state_s, 1 / threads);
    hr_put_number(table, io_s / threads);
    hr_put_number(table, off_cpu_s / threads);
    hr_put_known_integer(table, rank->row->peak_memory_bytes);
    hr_put_number(table, rank->row->window_s);
    hr_put_integer(table, rank->row->pid);
    hr_put_known_text(table, rank->row->binding);
    hr_put_integer(table, rank->row->complete != 0);
    hr_put_known_text(table, rank->row->ending);
}

static void add_rank_fields(struct hr_section *table, const struct hr_run_model *run) {
    hr_add_fields(table, NULL, rank_head);
    add_time_fields(table, run);
    hr_add_fields(table, NULL, rank_tail);
    if (run->counted_threads == run->rank_count)
        hr_flag_column(table, "threads", HR_DETAIL);
}

void hr_view_ranks(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *table = hr_add_table(
        document, "ranks", "Ranks", "Times are means over each rank's counted threads", NULL);
    add_rank_fields(table, run);
    for (size_t i = 0; i < run->rank_count; i++)
        put_rank(table, run, i);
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
    struct hr_section *table = hr_add_table(document, "extreme_ranks", "Slowest and fastest rank",
                                            "By time outside MPI", NULL);
    hr_add_field(table, &(struct hr_field){"which", "", HR_KIND_TEXT, "slowest or fastest", 0});
    add_rank_fields(table, run);
    for (int state = HR_MPI_IDLE; state < HR_STATE_COUNT; state++)
        hr_column_at(table, (size_t)hr_find_column(table, "useful_s") + (size_t)state)
            ->field.flags |= HR_OPTIONAL;
    hr_put_text(table, "slowest");
    put_rank(table, run, slowest);
    hr_put_text(table, "fastest");
    put_rank(table, run, fastest);
}

/* Rows of /thread_pus in the order of the run's threads: thread i has starts[i] to starts[i + 1].
 */
struct pus_by_thread {
    size_t *starts;
    const struct hr_thread_pu **rows;
};

static struct pus_by_thread index_pus(const struct hr_run_model *run) {
    struct pus_by_thread index = {
        g_new0(size_t, run->thread_count + 2),
        g_new(const struct hr_thread_pu *, run->profile.thread_pus.count)};
    HR_EACH(row, &run->profile, thread_pus)
        index.starts[hr_run_thread(run, row->rank, row->thread) - run->threads + 2]++;
    for (size_t i = 2; i < run->thread_count + 2; i++)
        index.starts[i] += index.starts[i - 1];
    HR_EACH(row, &run->profile, thread_pus)
        index.rows[index.starts[hr_run_thread(run, row->rank, row->thread) - run->threads + 1]++] =
            row;
    return index;
}

static void put_pus(struct hr_section *table, const struct pus_by_thread *index, size_t thread) {
    double sum_s = 0;
    for (size_t i = index->starts[thread]; i < index->starts[thread + 1]; i++)
        sum_s += index->rows[i]->cpu_s;
    hr_put_items(table);
    for (size_t i = index->starts[thread]; sum_s > 0 && i < index->starts[thread + 1]; i++) {
        char name[16];
        g_snprintf(name, sizeof name, "%d", index->rows[i]->pu);
        hr_put_item(table, name, index->rows[i]->cpu_s / sum_s);
    }
}

static void put_counters(struct hr_section *table, const struct hr_counters *counters,
                         size_t thread, bool useful) {
    hr_put_items(table);
    for (int id = 0; id < HR_MAX_COUNTERS; id++) {
        const struct hr_thread_counter *count = hr_thread_count(counters, thread, id);
        if (counters->sums[id].name)
            hr_put_item(table, counters->sums[id].name,
                        !count   ? NAN
                        : useful ? round(count->useful)
                                 : (double)count->total);
    }
}

static void put_thread(struct hr_section *table, const struct hr_run_model *run,
                       const struct hr_run_thread *thread) {
    static const char *const roles[HR_ROLE_COUNT] = {"main", "program", "openmp", "mpi"};
    const struct hr_thread *row = thread->row;
    hr_put_integer(table, row->rank);
    hr_put_integer(table, row->thread);
    hr_put_integer(table, row->tid);
    hr_put_text(table, row->role >= 0 && row->role < HR_ROLE_COUNT ? roles[row->role] : NULL);
    hr_put_integer(table, thread->counted);
    hr_put_states(table, run, thread->state_s, 1);
    hr_put_number(table, thread->mpi_io_s);
    hr_put_number(table, thread->off_cpu_s);
    hr_put_number(table, row->cpu_s);
    hr_put_number(table, row->runnable_s);
    hr_put_known_integer(table, row->voluntary_switches);
    hr_put_known_integer(table, row->involuntary_switches);
    hr_put_known_integer(table, row->minor_faults);
    hr_put_known_integer(table, row->major_faults);
    hr_put_known_integer(table, row->read_bytes);
    hr_put_known_integer(table, row->written_bytes);
}

void hr_view_threads(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_section *table = hr_add_table(
        document, "threads", "Threads", "A thread's states sum to the elapsed time", thread_head);
    add_time_fields(table, run);
    hr_add_fields(table, NULL, thread_tail);
    const struct hr_counters *counters = hr_counters_of(run);
    struct pus_by_thread pus = index_pus(run);
    for (size_t i = 0; i < run->thread_count; i++) {
        put_thread(table, run, &run->threads[i]);
        put_pus(table, &pus, i);
        put_counters(table, counters, i, false);
        put_counters(table, counters, i, true);
    }
    g_free(pus.starts);
    g_free(pus.rows);
    const char *why = "`--view counters` gives each counter's reason.";
    hr_explain_null(table, "counters", why);
    hr_explain_null(table, "useful_counters", why);
    hr_explain_null(table, NULL, "the kernel did not give it for this thread.");
}
