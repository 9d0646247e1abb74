/* Counters, the rates that follow from them, and what the kernel accounts for. */
#include "postproc/analysis/threads/counters.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 64 };

static const struct hr_field counter_fields[] = {
    {"name", "Counter", HR_KIND_TEXT, "PAPI name", 0},
    {"total", "Total", HR_KIND_COUNT, "Exact sum over the counted threads that have it", 0},
    {"useful", "In useful time", HR_KIND_COUNT, "The part outside MPI and threads' waits",
     HR_ESTIMATE},
    {"threads", "Threads", HR_KIND_COUNT, "Counted threads that have it", 0},
    {"missing_because", "Missing because", HR_KIND_TEXT, "Why some thread did not count it",
     HR_DETAIL},
    {0}};

static const struct hr_field rate_fields[] = {
    {"ipc", "IPC", HR_KIND_NUMBER, "Instructions for each cycle, in useful time", HR_ESTIMATE},
    {"frequency_ghz", "GHz", HR_KIND_NUMBER, "Cycles in a nanosecond of useful CPU time",
     HR_ESTIMATE},
    {"gflops", "GFLOP/s", HR_KIND_NUMBER, "Floating-point operations over the elapsed time", 0},
    {0}};

static const struct hr_field resource_fields[] = {
    {"cpu_s", "CPU time", HR_KIND_SECONDS, "On a CPU, in the program or the kernel", 0},
    {"runnable_s", "Waiting for a CPU", HR_KIND_SECONDS, "Ready while another task had the PU", 0},
    {"voluntary_switches", "Switches to wait", HR_KIND_COUNT, "Voluntary context switches", 0},
    {"involuntary_switches", "Preemptions", HR_KIND_COUNT, "Involuntary context switches", 0},
    {"minor_faults", "Minor page faults", HR_KIND_COUNT, "Page faults without I/O", 0},
    {"major_faults", "Major page faults", HR_KIND_COUNT, "Page faults with I/O", 0},
    {"read_bytes", "Read", HR_KIND_BYTES, "Through system calls", 0},
    {"written_bytes", "Written", HR_KIND_BYTES, "Through system calls", 0},
    {"peak_memory_bytes", "Peak memory", HR_KIND_BYTES, "Sum of the ranks' largest resident sets",
     0},
    {"max_rank_memory_bytes", "… of the largest rank", HR_KIND_BYTES, "The largest of those", 0},
    {0}};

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

static void add_counters(const struct hr_counters *counters, struct hr_document *document) {
    struct hr_section *table =
        hr_add_table(document, "counters", "Counters",
                     "The events that HEADROOM_COUNTERS asked for", counter_fields);
    for (const struct hr_counter_sum *sum = counters->sums; sum < counters->sums + HR_MAX_COUNTERS;
         sum++) {
        if (!sum->name)
            continue;
        hr_put_text(table, sum->name);
        hr_put_number(table, sum->threads ? sum->total : NAN);
        hr_put_number(table, sum->threads ? sum->useful : NAN);
        hr_put_integer(table, (int64_t)sum->threads);
        hr_put_text(table, sum->missing_because);
    }
    note_missing(counters, table);
}

static void put_rates(struct hr_section *section, struct hr_rates rates) {
    hr_put_number(section, rates.ipc);
    hr_put_number(section, rates.frequency_ghz);
    hr_put_number(section, rates.gflops);
}

static void add_rates(const struct hr_run_model *run, const struct hr_counters *counters,
                      struct hr_document *document) {
    struct hr_section *record = hr_add_record(document, "rates", "Rates",
                                              "From the counted threads' counters", rate_fields);
    put_rates(record, counters->rates);
    hr_explain_null(record, NULL,
                    !run->timed ? hr_run_unknown_because(run)
                                : "IPC needs PAPI_TOT_INS and PAPI_TOT_CYC, the frequency "
                                  "PAPI_TOT_CYC, and GFLOP/s PAPI_FP_OPS or PAPI_DP_OPS on every "
                                  "thread. `headroom doctor` says what this machine counts.");
}

static void add_thread_counters(const struct hr_run_model *run, const struct hr_counters *counters,
                                struct hr_document *document) {
    static const struct hr_field fields[] = {
        {"rank", "Rank", HR_KIND_ID, "Rank in MPI_COMM_WORLD", 0},
        {"thread", "Thread", HR_KIND_ID, "Its slot", 0},
        {0}};
    struct hr_section *table = hr_add_table(document, "thread_rates", "Counters by thread",
                                            "For each counted thread that has any", fields);
    hr_add_fields(table, NULL, rate_fields);
    for (int id = 0; id < HR_MAX_COUNTERS; id++) {
        const char *name = counters->sums[id].name;
        if (!counters->sums[id].threads)
            continue;
        g_autofree char *key = g_strdelimit(g_strdup(name), ".", '_');
        hr_add_fields(
            table, "totals",
            (struct hr_field[]){{key, name, HR_KIND_COUNT, "Exact total", HR_OPTIONAL}, {0}});
    }
    table->text_rows = TEXT_ROWS;
    for (size_t i = 0; counters->by_thread && i < run->thread_count; i++) {
        if (!run->threads[i].counted)
            continue;
        hr_put_integer(table, run->threads[i].row->rank);
        hr_put_integer(table, run->threads[i].row->thread);
        put_rates(table, hr_rates_of(run, counters, i, 1));
        for (int id = 0; id < HR_MAX_COUNTERS; id++) {
            const struct hr_thread_counter *count = hr_thread_count(counters, i, id);
            if (counters->sums[id].threads)
                hr_put_known_integer(table, count ? count->total : -1);
        }
    }
}

static double known(int64_t count) { return count < 0 ? NAN : (double)count; }

static void add_resources(const struct hr_run_model *run, struct hr_document *document) {
    double sums[G_N_ELEMENTS(resource_fields) - 3] = {0}, memory = 0, most_memory = NAN;
    for (size_t i = 0; i < run->thread_count; i++) {
        const struct hr_thread *row = run->threads[i].row;
        const double values[G_N_ELEMENTS(sums)] = {row->cpu_s,
                                                   row->runnable_s,
                                                   known(row->voluntary_switches),
                                                   known(row->involuntary_switches),
                                                   known(row->minor_faults),
                                                   known(row->major_faults),
                                                   known(row->read_bytes),
                                                   known(row->written_bytes)};
        for (size_t j = 0; run->threads[i].counted && j < G_N_ELEMENTS(sums); j++)
            sums[j] += values[j];
    }
    HR_EACH(rank, &run->profile, ranks) {
        memory += known(rank->peak_memory_bytes);
        most_memory = fmax(most_memory, known(rank->peak_memory_bytes));
    }
    struct hr_section *record = hr_add_record(document, "resources", "Resources",
                                              "Summed over the counted threads", resource_fields);
    hr_put_numbers(record, sums, G_N_ELEMENTS(sums));
    hr_put_number(record, memory);
    hr_put_number(record, most_memory);
    hr_explain_null(record, NULL, "the kernel did not give it for every thread.");
}

void hr_view_counters(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_counters *counters = hr_counters_of(run);
    add_counters(counters, document);
    add_rates(run, counters, document);
    add_thread_counters(run, counters, document);
    add_resources(run, document);
}
