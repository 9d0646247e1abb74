/* Counters, the rates that follow from them, and what the kernel accounts for. */
#include "postproc/analysis/threads/counters.h"
#include "postproc/analysis/threads/resources.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 64 };

static const char NO_SAMPLES[] =
    "it takes samples of the program's own code, which tell what part of a count is useful.";

static bool same_reason(const struct hr_counter_sum *a, const struct hr_counter_sum *b) {
    return a->missing_because && g_strcmp0(a->missing_because, b->missing_because) == 0;
}

/* One note for each reason. */
static void note_missing(const struct hr_counters *counters, struct hr_section *table) {
    const struct hr_counter_sum *sums = counters->sums;
    bool noted[HR_MAX_COUNTERS] = {false};
    for (int id = 0; id < HR_MAX_COUNTERS; id++) {
        g_autoptr(GString) names = g_string_new("");
        for (int other = id; other < HR_MAX_COUNTERS; other++)
            if (!noted[other] && same_reason(&sums[id], &sums[other])) {
                g_string_append_printf(names, "%s%s", names->len ? ", " : "", sums[other].name);
                noted[other] = true;
            }
        if (names->len > 0)
            hr_add_note(table, "Missing %s: %s", names->str, sums[id].missing_because);
    }
}

static void add_counters(const struct hr_run_model *run, const struct hr_counters *counters,
                         struct hr_document *document) {
    struct hr_counter_sum sums[HR_MAX_COUNTERS] = {0};
    bool in_gflops[HR_MAX_COUNTERS] = {false};
    size_t count = 0;
    for (int id = 0; id < HR_MAX_COUNTERS; id++)
        if (counters->sums[id].name) {
            in_gflops[count] = counters->flop_counters >> id & 1;
            sums[count++] = counters->sums[id];
        }
    struct hr_section *table = hr_add_table(document, "counters", "Counters",
                                            "The events that HEADROOM_COUNTERS asked for", count);
    HR_ADD_COLUMN(table, "name", sums[row].name, "Counter", HR_KIND_TEXT, "PAPI name", 0);
    HR_ADD_COLUMN(table, "total", sums[row].threads ? sums[row].total : NAN, "Total", HR_KIND_COUNT,
                  "Exact sum over the counted threads that have it", 0);
    HR_ADD_COLUMN(table, "useful", sums[row].threads ? sums[row].useful : NAN, "In useful time",
                  HR_KIND_COUNT, HR_OUTSIDE_MPI(run, "The part", " in which threads do not wait"),
                  HR_ESTIMATE);
    HR_ADD_COLUMN(table, "threads", sums[row].threads, "Threads", HR_KIND_COUNT,
                  "Counted threads that have it", 0);
    HR_ADD_COLUMN(table, "missing_because", sums[row].missing_because, "Missing because",
                  HR_KIND_TEXT, "Why some thread did not count it", HR_DETAIL);
    HR_ADD_COLUMN(table, "in_gflops", in_gflops[row], "In GFLOP/s", HR_KIND_FLAG,
                  "Whether it is among the operations that GFLOP/s adds up", HR_DETAIL);
    note_missing(counters, table);
    for (const struct hr_counter_sum *sum = sums; sum < sums + count; sum++)
        if (sum->threads && sum->scope != HR_COUNTS_THREAD)
            hr_add_note(table, "%s counts for a whole %s, and is listed under each main thread.%s",
                        sum->name, sum->scope == HR_COUNTS_NODE ? "node" : "process",
                        sum->scope == HR_COUNTS_NODE
                            ? " Its total has each node once, with any other job there."
                            : "");
}

static void add_rate_columns(struct hr_section *section, const struct hr_rates *rates) {
    HR_ADD_COLUMN(section, "ipc", rates[row].ipc, "IPC", HR_KIND_NUMBER,
                  "Instructions for each cycle, in useful time", HR_ESTIMATE);
    HR_ADD_COLUMN(section, "frequency_ghz", rates[row].frequency_ghz, "GHz", HR_KIND_NUMBER,
                  "Cycles in a nanosecond of useful CPU time, both without the kernel",
                  HR_ESTIMATE);
    HR_ADD_COLUMN(section, "gflops", rates[row].gflops, "GFLOP/s", HR_KIND_NUMBER,
                  "Floating-point operations over the elapsed time", 0);
}

static void add_rates(const struct hr_run_model *run, const struct hr_counters *counters,
                      struct hr_document *document) {
    struct hr_section *record =
        hr_add_record(document, "rates", "Rates", "From the counted threads' counters");
    add_rate_columns(record, &counters->rates);
    if (!run->timed) {
        hr_explain_null(record, NULL, hr_run_unknown_because(run));
        return;
    }
    if (counters->cycles >= 0)
        hr_explain_null(record, "frequency_ghz", NO_SAMPLES);
    if (counters->cycles >= 0 && counters->instructions >= 0)
        hr_explain_null(record, "ipc", NO_SAMPLES);
    hr_explain_null(record, NULL,
                    "IPC needs PAPI_TOT_INS and PAPI_TOT_CYC, the frequency PAPI_TOT_CYC, and "
                    "GFLOP/s PAPI_FP_OPS, PAPI_DP_OPS or PAPI_SP_OPS on every thread. `headroom "
                    "doctor` says what this machine counts.");
    if (!isnan(counters->rates.gflops))
        hr_add_note(record, "%s",
                    hr_flops_caveat(run) ? hr_flops_caveat(run)
                                         : "GFLOP/s is of both single and double precision.");
}

static int64_t total_of(const struct hr_counters *counters, size_t thread, int id) {
    const struct hr_thread_counter *count = hr_thread_count(counters, thread, id);
    return count ? hr_known(count->total) : HR_NULL_INTEGER;
}

static void add_thread_counters(const struct hr_run_model *run, const struct hr_counters *counters,
                                struct hr_document *document) {
    g_autofree size_t *threads = g_new0(size_t, run->thread_count);
    g_autofree struct hr_rates *rates = g_new0(struct hr_rates, run->thread_count);
    size_t count = 0;
    for (size_t i = 0; counters->by_thread && i < run->thread_count; i++)
        if (run->threads[i].counted) {
            rates[count] = hr_rates_of(run, counters, i, 1);
            threads[count++] = i;
        }
    struct hr_section *table = hr_add_table(document, "thread_rates", "Counters by thread",
                                            "For each counted thread that has any", count);
    table->text_rows = TEXT_ROWS;
    table->abridging.in_json = true;
    HR_ADD_COLUMN(table, "rank", run->threads[threads[row]].rank->row->rank, "Rank", HR_KIND_ID,
                  "Rank in MPI_COMM_WORLD", 0);
    HR_ADD_COLUMN(table, "thread", run->threads[threads[row]].slot, "Thread", HR_KIND_ID,
                  "Its slot", 0);
    add_rate_columns(table, rates);
    for (int id = 0; id < HR_MAX_COUNTERS; id++) {
        const char *name = counters->sums[id].name;
        if (!counters->sums[id].threads)
            continue;
        g_autofree char *key = g_strdelimit(g_strdup(name), ".", '_');
        HR_ADD_COLUMN(table, hr_printed(document, "totals.%s", key),
                      total_of(counters, threads[row], id), name, HR_KIND_COUNT, "Exact total",
                      HR_OPTIONAL);
    }
}

static void add_resources(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_resources sum = hr_resources_of(run);
    struct hr_section *record =
        hr_add_record(document, "resources", "Resources", "Summed over the counted threads");
    HR_ADD_COLUMN(record, "cpu_s", sum.cpu_s, "CPU time", HR_KIND_SECONDS,
                  "On a CPU, in the program or the kernel", 0);
    HR_ADD_COLUMN(record, "runnable_s", sum.runnable_s, "Waiting for a CPU", HR_KIND_SECONDS,
                  "Ready while another task had the PU", 0);
    HR_ADD_COLUMN(record, "voluntary_switches", sum.voluntary_switches, "Switches to wait",
                  HR_KIND_COUNT, "Voluntary context switches", 0);
    HR_ADD_COLUMN(record, "involuntary_switches", sum.involuntary_switches, "Preemptions",
                  HR_KIND_COUNT, "Involuntary context switches", 0);
    HR_ADD_COLUMN(record, "minor_faults", sum.minor_faults, "Minor page faults", HR_KIND_COUNT,
                  "Page faults without I/O", 0);
    HR_ADD_COLUMN(record, "major_faults", sum.major_faults, "Major page faults", HR_KIND_COUNT,
                  "Page faults with I/O", 0);
    HR_ADD_COLUMN(record, "read_bytes", sum.read_bytes, "Read", HR_KIND_BYTES,
                  "Through system calls", 0);
    HR_ADD_COLUMN(record, "written_bytes", sum.written_bytes, "Written", HR_KIND_BYTES,
                  "Through system calls", 0);
    HR_ADD_COLUMN(record, "peak_memory_bytes", sum.peak_memory_bytes, "Peak memory", HR_KIND_BYTES,
                  "Sum of the ranks' largest resident sets", 0);
    HR_ADD_COLUMN(record, "max_rank_memory_bytes", sum.max_rank_memory_bytes,
                  "… of the largest rank", HR_KIND_BYTES, "The largest of those", 0);
    hr_explain_null(record, NULL, "the kernel did not give it for every thread.");
}

void hr_view_counters(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_counters *counters = hr_counters_of(run);
    add_counters(run, counters, document);
    add_rates(run, counters, document);
    add_thread_counters(run, counters, document);
    add_resources(run, document);
}
