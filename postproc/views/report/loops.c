/* The loops view: the program's loop metrics, each loop, its gains, and the profiles. */
#include "postproc/analysis/loops/loops.h"
#include "postproc/analysis/code/join.h"
#include "postproc/analysis/code/short_files.h"
#include "postproc/analysis/run/place.h"
#include "postproc/views/function_id.h"
#include "postproc/views/report/loop_columns.h"
#include "postproc/views/report/views.h"

#include <inttypes.h>
#include <math.h>

static const char *const what_if_helps[] = {
    "Without scalar integer work. Loop control stays",
    "FP arithmetic at full vector width. Loads and stores stay as they are",
    "Loads and stores at full width too. FP arithmetic and loop control as well",
    "Only FP arithmetic and loop control. All else costs nothing"};

static void add_what_if(struct hr_section *record, enum hr_what_if what_if,
                        const struct hr_what_if_result *result) {
    struct hr_document *document = record->document;
    const char *key = hr_what_if_keys[what_if];
    HR_ADD_COLUMN(record, hr_printed(document, "%s.speedup", key), result->speedup,
                  hr_what_if_titles[what_if], HR_KIND_SPEEDUP, what_if_helps[what_if], HR_ESTIMATE);
    HR_ADD_COLUMN(record, hr_printed(document, "%s.loops_to_80", key),
                  hr_known(result->loops_to_80), "  loops to get 80%", HR_KIND_COUNT,
                  "How many loops must change for 80% of that gain", 0);
    HR_ADD_COLUMN(record, hr_printed(document, "%s.curve", key),
                  hr_list_of(document, result->curve, result->curve_length), "  cumulated",
                  HR_KIND_SPEEDUP,
                  "The speedup from changing the best loop, the best two, and so on",
                  HR_LIST | HR_DETAIL | HR_ESTIMATE);
}

struct hr_section *hr_add_loop_metrics(const struct hr_run_model *run,
                                       struct hr_document *document) {
    const struct hr_loops *loops = hr_run_loops(run);
    struct hr_section *record =
        hr_add_record(document, "loop_metrics", "Bounds for data in L1",
                      "What changing the loops could gain at most, with all data in L1 cache");
    HR_ADD_COLUMN(record, "time_in_loops", loops->time_in_loops, "Time in loops", HR_KIND_SHARE,
                  "Share of the sampled time that is in loops of user code, without their callees",
                  0);
    HR_ADD_COLUMN(record, "time_in_innermost_loops", loops->time_in_innermost_loops,
                  "Time in innermost loops", HR_KIND_SHARE,
                  "The part of that in innermost and single loops", 0);
    HR_ADD_COLUMN(record, "time_not_analysed", loops->time_not_analysed, "Time not analysed",
                  HR_KIND_SHARE,
                  "Share of the sampled time that is in user code that could not be decoded, or in "
                  "loops that were not costed. It counts as no gain",
                  0);
    HR_ADD_COLUMN(record, "user_code_analysed", loops->user_code_analysed, "User code analysed",
                  HR_KIND_SHARE, "Share of the time in user code that was analysed", 0);
    HR_ADD_COLUMN(record, "model", hr_known_text(loops->model), "Machine model", HR_KIND_TEXT,
                  "LLVM's name for the CPU whose model gave the cycles", 0);
    HR_ADD_COLUMN(record, "vector_bits", hr_positive(loops->machine_vector_bits),
                  "Full vector width (bits)", HR_KIND_ID, "Of the CPU that ran the program", 0);
    HR_ADD_COLUMN(record, "array_access_efficiency", loops->array_access_efficiency,
                  "Array access efficiency", HR_KIND_EFFICIENCY,
                  "1 if all accesses are contiguous. The mean over innermost loops, by coverage, "
                  "of 1 for stride 0 or 1, 0.75 for another constant stride, 0.5 for an unknown "
                  "one and 0 for indirect",
                  0);
    HR_ADD_COLUMN(
        record, "perfect_flow_complexity", loops->perfect_flow_complexity,
        "Perfect flow complexity", HR_KIND_SPEEDUP,
        "Branching loops fully vectorised. That is, the innermost with more than two paths",
        HR_ESTIMATE);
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
    return record;
}

static const char *place_text(const struct hr_run_model *run, struct hr_document *document,
                              const struct hr_loop *loop) {
    if (!loop->first_line)
        return hr_printed(document, "+0x%" PRIx64, loop->offset - loop->function->offset);
    if (loop->first_line == loop->last_line)
        return hr_printed(document, "%s:%d", hr_short_file(run, loop->file), loop->first_line);
    return hr_printed(document, "%s:%d-%d", hr_short_file(run, loop->file), loop->first_line,
                      loop->last_line);
}

static int64_t function_id_of(const struct hr_run_model *run, const struct hr_loop *loop) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    if (loop->inlined_call >= 0)
        return hr_function_id(catalogue, hr_inlined_routine(catalogue, loop->inlined_call));
    return catalogue->routine_of_function[loop->function - run->profile.functions.rows];
}

void hr_add_loop_identity(struct hr_section *table, const struct hr_run_model *run,
                          const struct hr_loop *loops) {
    HR_ADD_COLUMN(table, "id", loops[row].number, "#", HR_KIND_ID,
                  "The loop's number in this report", 0);
    HR_ADD_COLUMN(table, "function", loops[row].name, "Function", HR_KIND_TEXT,
                  "The function that holds it", 0);
    HR_ADD_COLUMN(table, "place", place_text(run, table->document, &loops[row]), "Place",
                  HR_KIND_TEXT, "Its source lines, or else its offset in the function", 0);
    HR_ADD_COLUMN(table, "coverage", loops[row].coverage, "Coverage", HR_KIND_SHARE,
                  "Share of all sampled time, without inner loops and callees", 0);
}

void hr_add_loop_function(struct hr_section *table, const struct hr_run_model *run,
                          const struct hr_loop *loops) {
    HR_ADD_FIELD(table, hr_function_id_field, function_id_of(run, &loops[row]));
}

static const char *bottleneck_of(const struct hr_loop *loop) {
    static const char *const levels[] = {"L2 cache", "L2 cache", "L3 cache", "memory"};
    return loop->outlook.bound == HR_BOUND_BY_MEMORY ? levels[loop->outlook.data_in]
                                                     : hr_known_text(loop->bottleneck);
}

static void add_gain_columns(struct hr_section *table, const struct hr_loop *loops,
                             unsigned flags) {
    static const char *const labels[] = {"No int", "FP vec", "All vec", "Only FP"};
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++)
        HR_ADD_COLUMN(table, hr_what_if_keys[what_if], loops[row].ratio[what_if], labels[what_if],
                      HR_KIND_SPEEDUP, what_if_helps[what_if], flags | HR_ESTIMATE);
}

static void add_shape(struct hr_section *table, const struct hr_loop *loops, double sampled_s) {
    HR_ADD_COLUMN(table, "paths", loops[row].paths, "Paths", HR_KIND_COUNT,
                  "Ways once round it, with an inner loop as one step; a million at most", 0);
    HR_ADD_COLUMN(table, "cycles_per_iteration", loops[row].cycles, "L1 cycles", HR_KIND_NUMBER,
                  "For one iteration of the machine code with all data in L1, without inner loops "
                  "and callees",
                  HR_ESTIMATE);
    HR_ADD_COLUMN(table, "iterations_per_entry", loops[row].iterations / loops[row].entries,
                  "Iterations", HR_KIND_NUMBER,
                  "Iterations of the machine code each time that it is entered", 0);
    HR_ADD_COLUMN(table, "gflops", loops[row].flops / (loops[row].coverage * sampled_s) / 1e9,
                  "GFLOP/s", HR_KIND_NUMBER,
                  "Counted flops over sampled time: the rate of one thread", 0);
    HR_ADD_COLUMN(table, "bottleneck", bottleneck_of(&loops[row]), "Bottleneck", HR_KIND_TEXT,
                  "What limits its main path", 0);
    HR_ADD_COLUMN(table, "level", hr_loop_level_names[loops[row].level], "Level", HR_KIND_TEXT,
                  "single, innermost, in-between or outermost", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "vector_bits", hr_positive(loops[row].body.vector_bits), "Bits",
                  HR_KIND_ID, "Width of most of its FP arithmetic, or else of its array accesses",
                  HR_OPTIONAL);
    HR_ADD_COLUMN(table, "vector_share", loops[row].body.vector_share, "Vector", HR_KIND_SHARE,
                  "Of its FP arithmetic and its loads and stores of vector registers, the share "
                  "that is packed",
                  HR_OPTIONAL);
    HR_ADD_COLUMN(table, "array_access_efficiency", hr_array_access_efficiency(&loops[row].body),
                  "Access", HR_KIND_EFFICIENCY, "The mean score of its strides", HR_OPTIONAL);
}

static void add_body(struct hr_section *table, const struct hr_loop *loops) {
    HR_ADD_COLUMN(table, "needs",
                  hr_adopt_text(table->document, hr_loop_needs_text(loops[row].needs)),
                  "Vectorising needs", HR_KIND_TEXT, "What its vector gains take", HR_DETAIL);
    HR_ADD_COLUMN(table, "busiest_unit", hr_known_text(loops[row].busiest_unit), "Unit",
                  HR_KIND_TEXT, "LLVM's name for its busiest execution unit", HR_DETAIL);
    HR_ADD_COLUMN(table, "instructions", loops[row].body.instructions, "Instructions",
                  HR_KIND_COUNT, "In one iteration of its main path", HR_DETAIL);
    HR_ADD_COLUMN(table, "flops_per_iteration", loops[row].body.flops, "Flops", HR_KIND_COUNT,
                  "On its main path", HR_DETAIL);
    HR_ADD_COLUMN(table, "bytes_loaded", loops[row].body.bytes_loaded, "Loaded", HR_KIND_BYTES,
                  "In one iteration of its main path", HR_DETAIL);
    HR_ADD_COLUMN(table, "bytes_stored", loops[row].body.bytes_stored, "Stored", HR_KIND_BYTES,
                  "In one iteration of its main path", HR_DETAIL);
    HR_ADD_COLUMN(table, "calls", loops[row].body.calls, "Calls", HR_KIND_COUNT,
                  "Calls on its main path", HR_DETAIL);
    HR_ADD_COLUMN(table, "strides.zero", loops[row].body.accesses[HR_STRIDE_ZERO], "Stride 0",
                  HR_KIND_COUNT, "Accesses to a fixed address", HR_DETAIL);
    HR_ADD_COLUMN(table, "strides.unit", loops[row].body.accesses[HR_STRIDE_UNIT], "Stride 1",
                  HR_KIND_COUNT, "Accesses that leave no gap", HR_DETAIL);
    HR_ADD_COLUMN(table, "strides.constant", loops[row].body.accesses[HR_STRIDE_CONSTANT],
                  "Stride n", HR_KIND_COUNT, "Accesses with another constant stride", HR_DETAIL);
    HR_ADD_COLUMN(table, "strides.unknown", loops[row].body.accesses[HR_STRIDE_UNKNOWN], "Stride ?",
                  HR_KIND_COUNT, "Accesses whose stride is not in the code", HR_DETAIL);
    HR_ADD_COLUMN(table, "strides.indirect", loops[row].body.accesses[HR_STRIDE_INDIRECT],
                  "Indirect", HR_KIND_COUNT, "Accesses through an index that was loaded",
                  HR_DETAIL);
}

static void add_totals(struct hr_section *table, const struct hr_loop *loops) {
    HR_ADD_COLUMN(table, "inclusive_coverage", loops[row].inclusive_coverage, "Inclusive",
                  HR_KIND_SHARE, "Its coverage with inner loops", HR_DETAIL);
    HR_ADD_COLUMN(table, "cumulated_coverage", loops[row].cumulated_coverage, "Cumulated",
                  HR_KIND_SHARE, "Coverage of it and the loops above it", HR_DETAIL);
    HR_ADD_COLUMN(table, "busiest_thread_s",
                  isnan(loops[row].coverage) ? NAN : loops[row].busiest_s, "Busiest thread",
                  HR_KIND_SECONDS, "Its time on the thread that spent most in it", HR_DETAIL);
    HR_ADD_COLUMN(table, "entries", loops[row].entries, "Entries", HR_KIND_COUNT,
                  "Times that it was entered, by all threads", HR_DETAIL);
    HR_ADD_COLUMN(table, "iterations", loops[row].iterations, "All iterations", HR_KIND_COUNT,
                  "Over all entries", HR_DETAIL);
    HR_ADD_COLUMN(table, "flops", loops[row].flops, "All flops", HR_KIND_COUNT,
                  "Without inner loops and callees", HR_DETAIL);
}

static void add_location(struct hr_section *table, const struct hr_profile *profile,
                         const struct hr_loop *loops) {
    HR_ADD_COLUMN(table, "depth", loops[row].depth, "Depth", HR_KIND_ID, "1 for a loop in no other",
                  HR_DETAIL);
    HR_ADD_COLUMN(
        table, "module",
        hr_source_place_of(profile, loops[row].function->module, loops[row].offset).module,
        "Module", HR_KIND_TEXT, "Executable or library", HR_DETAIL);
    HR_ADD_COLUMN(table, "compiled_in", loops[row].function->name, "Compiled in", HR_KIND_TEXT,
                  "The function whose machine code holds it", HR_DETAIL);
    HR_ADD_COLUMN(table, "address", hr_printed(table->document, "0x%" PRIx64, loops[row].offset),
                  "Address", HR_KIND_TEXT, "Of its header, as objdump shows it", HR_DETAIL);
    HR_ADD_COLUMN(table, "file", hr_known_text(loops[row].file), "File", HR_KIND_TEXT,
                  "Source file", HR_DETAIL);
    HR_ADD_COLUMN(table, "line", hr_positive(loops[row].first_line), "Line", HR_KIND_ID,
                  "Its first source line", HR_DETAIL);
    HR_ADD_COLUMN(table, "last_line", hr_positive(loops[row].last_line), "Last line", HR_KIND_ID,
                  "Its last source line", HR_DETAIL);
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

static void add_loops(const struct hr_run_model *run, const struct hr_loops *all,
                      struct hr_document *document) {
    struct hr_section *table =
        hr_add_table(document, "loops", "Loops", "The loops of user code that ran", all->count);
    table->text_rows = HR_LOOP_TEXT_ROWS;
    hr_add_loop_identity(table, run, all->loops);
    add_shape(table, all->loops, hr_counts_fit_times(run) ? all->sampled_s : NAN);
    add_gain_columns(table, all->loops, HR_DETAIL);
    add_body(table, all->loops);
    add_totals(table, all->loops);
    add_location(table, &run->profile, all->loops);
    HR_ADD_COLUMN(table, "bottleneck_in_l1", hr_known_text(all->loops[row].bottleneck),
                  "Bottleneck in L1", HR_KIND_TEXT, "What would limit it with all data in L1",
                  HR_DETAIL);
    hr_add_loop_outlook(table, all->loops, HR_DETAIL);
    hr_add_loop_function(table, run, all->loops);
    explain_columns(table, run, all);
}

static bool can_gain(const struct hr_loop *loop) {
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++)
        if (loop->gain[what_if] > 0)
            return true;
    return false;
}

static void add_gains(const struct hr_run_model *run, const struct hr_loops *all,
                      struct hr_document *document) {
    g_autofree struct hr_loop *loops = g_new0(struct hr_loop, all->count);
    size_t count = 0;
    unsigned needs = 0;
    for (size_t i = 0; i < all->count; i++)
        if (can_gain(&all->loops[i])) {
            loops[count++] = all->loops[i];
            needs |= all->loops[i].needs;
        }
    struct hr_section *table =
        hr_add_table(document, "loop_gains", "Bounds by loop, for data in L1",
                     "How many times faster each loop could be, at most", count);
    table->text_rows = HR_LOOP_TEXT_ROWS;
    table->data_only = count == 0;
    hr_add_loop_identity(table, run, loops);
    hr_flag_column(table, "function", HR_OPTIONAL);
    add_gain_columns(table, loops, 0);
    HR_ADD_COLUMN(table, "obstacles",
                  hr_adopt_text(document, hr_loop_obstacles_text(loops[row].needs)), "In the way",
                  HR_KIND_TEXT, "What stands in the way of its vector gains", 0);
    hr_add_loop_function(table, run, loops);
    g_autofree char *text = hr_loop_obstacles_legend(needs);
    if (needs)
        hr_add_note(table, "The vector gains assume that what is in the way is gone.%s", text);
}

void hr_view_loops(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_loop_data(run, document);
    hr_add_loop_metrics(run, document);
    add_loops(run, hr_run_loops(run), document);
    add_gains(run, hr_run_loops(run), document);
    hr_add_loop_profiles(run, document);
}
