/* The loops view: the program's loop metrics, each loop, its gains, and the profiles. */
#include "postproc/analysis/code/join.h"
#include "postproc/analysis/run/place.h"
#include "postproc/util/paths.h"
#include "postproc/views/report/loop_profiles.h"
#include "postproc/views/report/views.h"

#include <inttypes.h>
#include <math.h>

enum { TEXT_ROWS = 12 };

static const char *const what_if_helps[] = {
    "Without scalar integer work. Loop control stays",
    "FP arithmetic at full vector width. Loads and stores stay as they are",
    "Loads and stores at full width too. FP arithmetic and loop control as well",
    "Only FP arithmetic and loop control. All else costs nothing"};

static const struct hr_field metric_fields[] = {
    {"time_in_loops", "Time in loops", HR_KIND_SHARE,
     "Share of the sampled time that is in loops of user code, without their callees", 0},
    {"time_in_innermost_loops", "Time in innermost loops", HR_KIND_SHARE,
     "The part of that in innermost and single loops", 0},
    {"time_not_analysed", "Time not analysed", HR_KIND_SHARE,
     "Share of the sampled time that is in user code that could not be decoded, or in loops that "
     "were not costed. It counts as no gain",
     0},
    {"user_code_analysed", "User code analysed", HR_KIND_SHARE,
     "Share of the time in user code that was analysed", 0},
    {"model", "Machine model", HR_KIND_TEXT, "LLVM's name for the CPU whose model gave the cycles",
     0},
    {"vector_bits", "Full vector width (bits)", HR_KIND_ID, "Of the CPU that ran the program", 0},
    {"array_access_efficiency", "Array access efficiency", HR_KIND_EFFICIENCY,
     "1 if all accesses are contiguous. The mean over innermost loops, by coverage, of 1 for "
     "stride 0 or 1, 0.75 for another constant stride, 0.5 for an unknown one and 0 for indirect",
     0},
    {"perfect_flow_complexity", "Perfect flow complexity", HR_KIND_SPEEDUP,
     "Branching loops fully vectorised. That is, the innermost with more than two paths",
     HR_ESTIMATE},
    {0}};

static void add_what_if(struct hr_section *record, enum hr_what_if what_if,
                        const struct hr_what_if_result *result) {
    const struct hr_field fields[] = {
        {"speedup", hr_what_if_titles[what_if], HR_KIND_SPEEDUP, what_if_helps[what_if],
         HR_ESTIMATE},
        {"loops_to_80", "  loops to get 80%", HR_KIND_COUNT,
         "How many loops must change for 80% of that gain", 0},
        {"curve", "  cumulated", HR_KIND_SPEEDUP,
         "The speedup from changing the best loop, the best two, and so on",
         HR_LIST | HR_DETAIL | HR_ESTIMATE},
        {0}};
    hr_add_fields(record, hr_what_if_keys[what_if], fields);
    hr_put_number(record, result->speedup);
    hr_put_known_integer(record, result->loops_to_80);
    hr_put_items(record);
    for (size_t k = 0; k < result->curve_length; k++)
        hr_put_item(record, NULL, result->curve[k]);
}

static void add_metrics(const struct hr_loops *loops, struct hr_document *document) {
    struct hr_section *record = hr_add_record(
        document, "loop_metrics", "Single-core speedups",
        "What changing the loops could gain at most, with all data in L1 cache", metric_fields);
    hr_put_number(record, loops->time_in_loops);
    hr_put_number(record, loops->time_in_innermost_loops);
    hr_put_number(record, loops->time_not_analysed);
    hr_put_number(record, loops->user_code_analysed);
    hr_put_known_text(record, loops->model);
    hr_put_number(record, loops->machine_vector_bits ? (double)loops->machine_vector_bits : NAN);
    hr_put_number(record, loops->array_access_efficiency);
    hr_put_number(record, loops->perfect_flow_complexity);
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++)
        add_what_if(record, what_if, &loops->what_ifs[what_if]);
    if (!isnan(loops->time_in_loops))
        hr_explain_null(record, "array_access_efficiency",
                        "no sampled innermost loop accesses memory");
    hr_explain_null(record, NULL,
                    loops->missing ? loops->missing : "no sample fell in a loop of user code");
    if (!loops->missing)
        hr_add_note(record, "These are bounds for data in L1 cache and branches that are always "
                            "predicted. A loop that waits for memory gains less.");
    if (loops->assumed)
        hr_add_note(record, "%s", loops->assumed);
}

static const struct hr_field identity_fields[] = {
    {"id", "#", HR_KIND_ID, "The loop's number in this report", 0},
    {"function", "Function", HR_KIND_TEXT, "The function that holds it", 0},
    {"place", "Place", HR_KIND_TEXT, "Its source lines, or else its offset in the function", 0},
    {"coverage", "Coverage", HR_KIND_SHARE,
     "Share of all sampled time, without inner loops and callees", 0},
    {0}};

static void put_identity(struct hr_section *table, const struct hr_loops *loops,
                         const struct hr_loop *loop) {
    hr_put_integer(table, loop - loops->loops + 1);
    hr_put_text(table, loop->function->name);
    if (!loop->first_line)
        hr_put_format(table, "+0x%" PRIx64, loop->offset - loop->function->offset);
    else if (loop->first_line == loop->last_line)
        hr_put_format(table, "%s:%d", hr_file_name(loop->file), loop->first_line);
    else
        hr_put_format(table, "%s:%d-%d", hr_file_name(loop->file), loop->first_line,
                      loop->last_line);
    hr_put_number(table, loop->coverage);
}

static void add_gain_fields(struct hr_section *table, unsigned flags) {
    static const char *const labels[] = {"No int", "FP vec", "All vec", "Only FP"};
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++)
        hr_add_field(table,
                     &(struct hr_field){hr_what_if_keys[what_if], labels[what_if], HR_KIND_SPEEDUP,
                                        what_if_helps[what_if], flags | HR_ESTIMATE});
}

static void put_gains(struct hr_section *table, const struct hr_loop *loop) {
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++)
        hr_put_number(table, loop->ratio[what_if]);
}

static const struct hr_field shape_fields[] = {
    {"paths", "Paths", HR_KIND_COUNT,
     "Ways once round it, with an inner loop as one step; a million at most", 0},
    {"cycles_per_iteration", "Cycles", HR_KIND_NUMBER,
     "For one iteration of the machine code with all data in L1, without inner loops and callees",
     HR_ESTIMATE},
    {"iterations_per_entry", "Iterations", HR_KIND_NUMBER,
     "Iterations of the machine code each time that it is entered", 0},
    {"gflops", "GFLOP/s", HR_KIND_NUMBER, "Counted flops over sampled time: the rate of one thread",
     0},
    {"bottleneck", "Bottleneck", HR_KIND_TEXT, "What limits its main path", 0},
    {"level", "Level", HR_KIND_TEXT, "single, innermost, in-between or outermost", HR_OPTIONAL},
    {"vector_bits", "Bits", HR_KIND_ID,
     "Width of most of its FP arithmetic, or else of its array accesses", HR_OPTIONAL},
    {"vector_share", "Vector", HR_KIND_SHARE,
     "Of its FP arithmetic and its loads and stores of vector registers, the share that is packed",
     HR_OPTIONAL},
    {"array_access_efficiency", "Access", HR_KIND_EFFICIENCY, "The mean score of its strides",
     HR_OPTIONAL},
    {0}};

static void put_shape(struct hr_section *table, const struct hr_loop *loop, double sampled_s) {
    hr_put_number(table, loop->paths);
    hr_put_number(table, loop->cycles);
    hr_put_number(table, loop->iterations / loop->entries);
    hr_put_number(table, loop->flops / (loop->coverage * sampled_s) / 1e9);
    hr_put_known_text(table, loop->bottleneck);
    hr_put_text(table, hr_loop_level_names[loop->level]);
    hr_put_known_integer(table, loop->body.vector_bits ? loop->body.vector_bits : -1);
    hr_put_number(table, loop->body.vector_share);
    hr_put_number(table, hr_array_access_efficiency(&loop->body));
}

static const struct hr_field detail_fields[] = {
    {"needs", "Vectorising needs", HR_KIND_TEXT, "What its vector gains take", HR_DETAIL},
    {"busiest_unit", "Unit", HR_KIND_TEXT, "LLVM's name for its busiest execution unit", HR_DETAIL},
    {"instructions", "Instructions", HR_KIND_COUNT, "In one iteration of its main path", HR_DETAIL},
    {"flops_per_iteration", "Flops", HR_KIND_COUNT, "On its main path", HR_DETAIL},
    {"bytes_loaded", "Loaded", HR_KIND_BYTES, "In one iteration of its main path", HR_DETAIL},
    {"bytes_stored", "Stored", HR_KIND_BYTES, "In one iteration of its main path", HR_DETAIL},
    {"calls", "Calls", HR_KIND_COUNT, "Calls on its main path", HR_DETAIL},
    {"strides.zero", "Stride 0", HR_KIND_COUNT, "Accesses to a fixed address", HR_DETAIL},
    {"strides.unit", "Stride 1", HR_KIND_COUNT, "Accesses that leave no gap", HR_DETAIL},
    {"strides.constant", "Stride n", HR_KIND_COUNT, "Accesses with another constant stride",
     HR_DETAIL},
    {"strides.unknown", "Stride ?", HR_KIND_COUNT, "Accesses whose stride is not in the code",
     HR_DETAIL},
    {"strides.indirect", "Indirect", HR_KIND_COUNT, "Accesses through an index that was loaded",
     HR_DETAIL},
    {"inclusive_coverage", "Inclusive", HR_KIND_SHARE, "Its coverage with inner loops", HR_DETAIL},
    {"cumulated_coverage", "Cumulated", HR_KIND_SHARE, "Coverage of it and the loops above it",
     HR_DETAIL},
    {"busiest_thread_s", "Busiest thread", HR_KIND_SECONDS,
     "Its time on the thread that spent most in it", HR_DETAIL},
    {"entries", "Entries", HR_KIND_COUNT, "Times that it was entered, by all threads", HR_DETAIL},
    {"iterations", "All iterations", HR_KIND_COUNT, "Over all entries", HR_DETAIL},
    {"flops", "All flops", HR_KIND_COUNT, "Without inner loops and callees", HR_DETAIL},
    {"depth", "Depth", HR_KIND_ID, "1 for a loop in no other", HR_DETAIL},
    {"module", "Module", HR_KIND_TEXT, "Executable or library", HR_DETAIL},
    {"address", "Address", HR_KIND_TEXT, "Of its header, as objdump shows it", HR_DETAIL},
    {"file", "File", HR_KIND_TEXT, "Source file", HR_DETAIL},
    {"line", "Line", HR_KIND_ID, "Its first source line", HR_DETAIL},
    {"last_line", "Last line", HR_KIND_ID, "Its last source line", HR_DETAIL},
    {0}};

static void put_details(struct hr_section *table, const struct hr_profile *profile,
                        const struct hr_loop *loop, double cumulated) {
    g_autofree char *needs = hr_loop_needs_text(loop->needs);
    hr_put_text(table, needs);
    hr_put_known_text(table, loop->busiest_unit);
    hr_put_integer(table, loop->body.instructions);
    hr_put_integer(table, loop->body.flops);
    hr_put_integer(table, loop->body.bytes_loaded);
    hr_put_integer(table, loop->body.bytes_stored);
    hr_put_integer(table, loop->body.calls);
    for (enum hr_stride stride = 0; stride < HR_STRIDE_COUNT; stride++)
        hr_put_integer(table, loop->body.accesses[stride]);
    hr_put_number(table, loop->inclusive_coverage);
    hr_put_number(table, cumulated);
    hr_put_number(table, isnan(loop->coverage) ? NAN : loop->busiest_s);
    hr_put_number(table, loop->entries);
    hr_put_number(table, loop->iterations);
    hr_put_number(table, loop->flops);
    hr_put_integer(table, loop->depth);
    hr_put_text(table, hr_place_of(profile, loop->function->module, loop->offset).module);
    hr_put_format(table, "0x%" PRIx64, loop->offset);
    hr_put_known_text(table, loop->file);
    hr_put_known_integer(table, loop->first_line ? loop->first_line : -1);
    hr_put_known_integer(table, loop->last_line ? loop->last_line : -1);
}

/* Text leaves out the columns that this kind of run cannot fill. */
static void explain_columns(struct hr_section *table, const struct hr_run_model *run,
                            const struct hr_loops *loops) {
    bool counted = hr_counted_run(run)->profile.executions.count > 0;
    const char *not_costed = loops->missing ? loops->missing
                                            : "the loop takes under 0.1% of the time, or LLVM's "
                                              "model lacks one of its instructions";
    hr_explain_null(table, "cycles_per_iteration", not_costed);
    if (!counted) {
        hr_explain_null(table, "iterations_per_entry", hr_no_counts_because);
        hr_explain_null(table, "gflops", hr_no_counts_because);
        hr_flag_column(table, "iterations_per_entry", HR_DETAIL);
    }
    if (!counted || !run->timed || !hr_counts_fit_times(run))
        hr_flag_column(table, "gflops", HR_DETAIL);
    if (!run->timed)
        hr_flag_column(table, "coverage", HR_DETAIL);
    if (loops->missing) {
        hr_flag_column(table, "cycles_per_iteration", HR_DETAIL);
        hr_flag_column(table, "bottleneck", HR_DETAIL);
    }
    if (hr_run_counts_doubt(run))
        hr_add_note(table, "%s", hr_run_counts_doubt(run));
}

static void add_loops(const struct hr_run_model *run, const struct hr_loops *loops,
                      struct hr_document *document) {
    struct hr_section *table = hr_add_table(document, "loops", "Loops",
                                            "The loops of user code that ran", identity_fields);
    hr_add_fields(table, NULL, shape_fields);
    add_gain_fields(table, HR_DETAIL);
    hr_add_fields(table, NULL, detail_fields);
    table->text_rows = TEXT_ROWS;
    double cumulated = 0;
    for (const struct hr_loop *loop = loops->loops; loop < loops->loops + loops->count; loop++) {
        cumulated += loop->coverage;
        put_identity(table, loops, loop);
        put_shape(table, loop, hr_counts_fit_times(run) ? loops->sampled_s : NAN);
        put_gains(table, loop);
        put_details(table, &run->profile, loop, cumulated);
    }
    explain_columns(table, run, loops);
}

static void add_gains(const struct hr_loops *loops, struct hr_document *document) {
    struct hr_section *table =
        hr_add_table(document, "loop_gains", "Gains by loop",
                     "How many times faster each loop could be, at most", identity_fields);
    hr_flag_column(table, "function", HR_OPTIONAL);
    add_gain_fields(table, 0);
    hr_add_field(table, &(struct hr_field){"obstacles", "In the way", HR_KIND_TEXT,
                                           "What stands in the way of its vector gains", 0});
    unsigned needs = 0;
    table->text_rows = TEXT_ROWS;
    for (const struct hr_loop *loop = loops->loops; loop < loops->loops + loops->count; loop++) {
        bool gains = false;
        for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++)
            gains |= loop->gain[what_if] > 0;
        if (gains) {
            put_identity(table, loops, loop);
            put_gains(table, loop);
            g_autofree char *obstacles = hr_loop_obstacles_text(loop->needs);
            hr_put_text(table, obstacles);
            needs |= loop->needs;
        }
    }
    g_autofree char *all = hr_loop_needs_text(needs);
    if (needs)
        hr_add_note(
            table, "The vector gains assume that what is in the way is gone. That takes: %s.", all);
    table->data_only = hr_row_count(table) == 0;
}

void hr_view_loops(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_loops *loops = hr_run_loops(run);
    if (document->sections->len == 0)
        document->csv_table = "loops";
    add_metrics(loops, document);
    add_loops(run, loops, document);
    add_gains(loops, document);
    hr_add_loop_profiles(loops, document);
    hr_explain_null(hr_find_section(document, "loop_profiles"), NULL,
                    isnan(loops->time_in_loops) ? loops->missing : hr_no_counts_because);
}
