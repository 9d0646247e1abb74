/* The loops view's first part: where the loops' data lies, and what bounds them. */
#include "postproc/views/report/loop_columns.h"

static const char *const bound_names[HR_BOUND_COUNT] = {NULL, "arithmetic", "memory"};

static const char *data_in_of(const struct hr_loop *loop) {
    return loop->outlook.data_in == HR_LEVEL_UNKNOWN ? NULL
                                                     : hr_data_level_names[loop->outlook.data_in];
}

static const char *why_no_footprint(const struct hr_loop *loop) {
    return loop->observed.no_footprint;
}
static const char *why_no_level(const struct hr_loop *loop) { return loop->outlook.no_data_in; }
static const char *why_no_gain(const struct hr_loop *loop) { return loop->outlook.no_gain; }

static const char *why_no_rate(const struct hr_loop *loop) {
    return isnan(loop->outlook.bytes_per_s) ? loop->observed.no_rate : NULL;
}

static const char *why_no_trips(const struct hr_loop *loop) {
    return isnan(loop->outlook.trip_count) ? loop->observed.no_trip_count : NULL;
}

static const char *why_no_data(const struct hr_loop *loop) {
    return why_no_level(loop)       ? why_no_level(loop)
           : why_no_footprint(loop) ? why_no_footprint(loop)
                                    : why_no_rate(loop);
}

/* A column has one reason, so that is the hottest loop's. */
static void explain_nulls(struct hr_section *table, const char *key, const struct hr_loop *loops,
                          const char *(*why)(const struct hr_loop *)) {
    for (const struct hr_loop *loop = loops; loop < loops + table->row_count; loop++)
        if (why(loop)) {
            hr_explain_null(table, key,
                            hr_printed(table->document, "for #%d: %s", loop->number, why(loop)));
            return;
        }
}

void hr_add_loop_outlook(struct hr_section *table, const struct hr_loop *loops, unsigned flags) {
    HR_ADD_COLUMN(table, "footprint_bytes", loops[row].observed.rank_footprint_bytes, "Footprint",
                  HR_KIND_BYTES, "The data that one rank touches in it over the whole run",
                  flags | HR_ESTIMATE);
    HR_ADD_COLUMN(table, "data_in", data_in_of(&loops[row]), "Data in", HR_KIND_TEXT,
                  "Where most of its accesses find their data: L1, L2, L3 or memory", flags);
    HR_ADD_COLUMN(table, "bytes_per_s", loops[row].outlook.bytes_per_s, "Data/s", HR_KIND_BYTES,
                  "New data that one thread goes over in a second of its time in the loop",
                  flags | HR_OPTIONAL | HR_ESTIMATE);
    HR_ADD_COLUMN(table, "expected_gain", loops[row].outlook.gain, "Gain", HR_KIND_SPEEDUP,
                  "What the widest vectors would gain, with its data where it lies",
                  flags | HR_ESTIMATE);
    HR_ADD_COLUMN(table, "expected_gain_low", loops[row].outlook.gain_low, "From", HR_KIND_SPEEDUP,
                  "The low end of that gain's range", flags | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "expected_gain_high", loops[row].outlook.gain_high, "To", HR_KIND_SPEEDUP,
                  "The high end", flags | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "bound_by", bound_names[loops[row].outlook.bound], "Bound by",
                  HR_KIND_TEXT,
                  "memory, if fetching its data from beyond L1 takes longer than its instructions; "
                  "else arithmetic",
                  flags | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "trip_count", loops[row].outlook.trip_count, "Trips", HR_KIND_COUNT,
                  "Iterations of the machine code from entering it to leaving it",
                  flags | HR_OPTIONAL | HR_ESTIMATE);
    HR_ADD_COLUMN(table, "thread_footprint_bytes", loops[row].observed.thread_footprint_bytes,
                  "Of a thread", HR_KIND_BYTES, "The footprint of one thread",
                  HR_DETAIL | HR_ESTIMATE);
    HR_ADD_COLUMN(table, "flops_per_byte", loops[row].outlook.flops_per_byte, "Flops/byte",
                  HR_KIND_NUMBER, "For each byte that moves from or to where its data lies",
                  HR_DETAIL | HR_ESTIMATE);
    HR_ADD_COLUMN(table, "estimated_gflops", loops[row].outlook.flops_per_s / 1e9, "Est. GFLOP/s",
                  HR_KIND_NUMBER, "Of one thread in it", HR_DETAIL | HR_ESTIMATE);
    HR_ADD_COLUMN(table, "rate_is_measured", loops[row].outlook.rate_is_measured, "Rate measured",
                  HR_KIND_FLAG, "Whether its iterations were timed, rather than modelled",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "no_data_because", why_no_data(&loops[row]), "Data unknown because",
                  HR_KIND_TEXT, "Why its footprint, level or rate of data is unknown", HR_DETAIL);
    HR_ADD_COLUMN(table, "no_gain_because", loops[row].outlook.no_gain, "No gain given because",
                  HR_KIND_TEXT, "Why it has no expected gain", HR_DETAIL);
    explain_nulls(table, "footprint_bytes", loops, why_no_footprint);
    explain_nulls(table, "data_in", loops, why_no_level);
    explain_nulls(table, "bytes_per_s", loops, why_no_rate);
    explain_nulls(table, "expected_gain", loops, why_no_gain);
    explain_nulls(table, "trip_count", loops, why_no_trips);
}

static void tell_of_rates(struct hr_section *record, const struct hr_roofs *roofs) {
    if (roofs->rates.path)
        hr_add_note(record, "The bandwidths were measured on such a node%s%s, and are from %s.",
                    roofs->rates.date ? " on " : "", roofs->rates.date ? roofs->rates.date : "",
                    roofs->rates.path);
    else
        hr_add_note(record,
                    "The bandwidths are typical of this CPU%s. To narrow the ranges, run `headroom "
                    "doctor --measure` once on such a node.",
                    roofs->memory_is_from_run ? ", but that of memory is this run's own" : "");
    if (roofs->rates.path && roofs->memory_is_from_run)
        hr_add_note(record, "That of memory is this run's own, as the node is a guest.");
    if (roofs->passed_over)
        hr_add_note(record, "%s", roofs->passed_over);
}

static void add_bounds(const struct hr_loops *loops, struct hr_document *document) {
    static const char *const keys[] = {NULL, "l2_gb_per_s", "l3_gb_per_s", "memory_gb_per_s"};
    const struct hr_roofs *roofs = &loops->roofs;
    struct hr_section *record = hr_add_record(
        document, "loop_bounds", "Arithmetic or memory",
        "What bounds the loops, and what a thread of the hottest one can have of the machine");
    HR_ADD_COLUMN(
        record, "bound_by_arithmetic", roofs->bound_time[HR_BOUND_BY_ARITHMETIC],
        "Bound by arithmetic", HR_KIND_SHARE,
        "Share of the sampled time in loops whose instructions take longer than their data",
        HR_BAR);
    HR_ADD_COLUMN(record, "bound_by_memory", roofs->bound_time[HR_BOUND_BY_MEMORY],
                  "Bound by memory", HR_KIND_SHARE,
                  "In loops that wait for memory, or for a cache beyond L1", HR_BAR);
    HR_ADD_COLUMN(record, "bound_unknown", roofs->bound_time[HR_BOUND_UNKNOWN], "Unknown",
                  HR_KIND_SHARE, "In other loops, outside loops, in libraries and in waits",
                  HR_BAR);
    hr_explain_null(record, NULL, loops->missing);
    bool known = loops->count > 0 && !isnan(loops->time_in_loops);
    HR_ADD_COLUMN(record, "peak_gflops", known ? roofs->peak_flops_per_s / 1e9 : NAN,
                  "Peak GFLOP/s", HR_KIND_NUMBER,
                  "Of one core in double precision, with two vector FMAs in each cycle",
                  HR_ESTIMATE);
    for (enum hr_data_level level = HR_IN_L2; level < HR_DATA_LEVEL_COUNT; level++)
        HR_ADD_COLUMN(record, keys[level], known ? roofs->share.bytes_per_s[level] / 1e9 : NAN,
                      hr_printed(document, "GB/s from %s", hr_data_level_names[level]),
                      HR_KIND_NUMBER, "For one thread. A stored byte counts twice", HR_ESTIMATE);
    HR_ADD_COLUMN(record, "rates_file", roofs->rates.path, "Measured in", HR_KIND_TEXT,
                  "The file with the bandwidths of such a node", HR_DETAIL);
    if (known)
        tell_of_rates(record, roofs);
}

void hr_add_loop_data(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_loops *all = hr_run_loops(run);
    add_bounds(all, document);
    if (all->count == 0 || isnan(all->time_in_loops))
        return;
    struct hr_section *table =
        hr_add_table(document, "loop_data", "Where the data lies, and what vectors would gain",
                     "For each loop, with its data where it really is", all->count);
    table->text_rows = HR_LOOP_TEXT_ROWS;
    table->text_only = true;
    hr_add_loop_identity(table, run, all->loops);
    hr_flag_column(table, "function", HR_OPTIONAL);
    hr_add_loop_outlook(table, all->loops, 0);
    hr_add_loop_function(table, run, all->loops);
}
