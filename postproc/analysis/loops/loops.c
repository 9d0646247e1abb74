/* Gives a profile's samples to the blocks of its functions, and lists the loops that ran. */
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/code/join.h"
#include "postproc/analysis/loops/analysis.h"
#include "postproc/analysis/loops/haste.h"
#include "postproc/analysis/run/rows.h"
#include "runtime/format/categories.h"

#include <math.h>

struct analysis {
    const struct hr_run_model *run;
    const struct hr_profile *profile;
    struct hr_function_study *functions; /* Parallel to /functions; `flow` is NULL until needed. */
    GHashTable *user_modules;
    double sampled_s, user_s, decoded_s;
    double busiest_thread_s; /* In loops. */
    size_t decoded_bytes;
};

/* A thread's time in a loop. */
struct visit {
    const struct hr_function_study *function;
    int32_t rank, thread;
    int loop;
    double time_s;
};

static bool is_user_code(const struct analysis *analysis, uint64_t module) {
    return g_hash_table_contains(analysis->user_modules, &module);
}

/* NULL if the profile lacks its code. */
static struct hr_function_study *decode_function(struct analysis *analysis, size_t row) {
    const struct hr_profile *profile = analysis->profile;
    const struct hr_function *function = &profile->functions.rows[row];
    struct hr_function_study *study = &analysis->functions[row];
    if (!study->flow) {
        /* Only in a damaged profile do functions share their code, which would multiply the work.
         */
        if (function->code_start < 0 || function->size_bytes == 0 ||
            (size_t)function->size_bytes > profile->code.count - analysis->decoded_bytes)
            return NULL;
        analysis->decoded_bytes += (size_t)function->size_bytes;
        struct hr_flow *flow = hr_flow_of_function(profile, function);
        *study = (struct hr_function_study){function, flow, g_new0(double, flow->block_count),
                                            g_new0(struct hr_loop_tally, flow->loop_count)};
    }
    return study;
}

static void place_sample(struct analysis *analysis, const struct hr_sample *sample,
                         GArray *visits) {
    const struct hr_location *location =
        hr_profile_location(analysis->profile, sample->module, sample->offset);
    struct hr_function_study *function = location && location->function >= 0 && !sample->folded
                                             ? decode_function(analysis, (size_t)location->function)
                                             : NULL;
    int instruction = function ? hr_flow_instruction_at(function->flow, sample->offset) : -1;
    int block = instruction < 0 ? -1 : function->flow->block_of[instruction];
    if (block < 0 || function->flow->blocks[block].order < 0)
        return;
    analysis->decoded_s += sample->cpu_s;
    function->block_s[block] += sample->cpu_s;
    struct visit visit = {function, sample->rank, sample->thread,
                          function->flow->blocks[block].loop, sample->cpu_s};
    if (visit.loop == HR_NO_LOOP)
        return;
    g_array_append_val(visits, visit);
    for (int counter = 0; counter < HR_MAX_COUNTERS; counter++)
        function->tallies[visit.loop].counts[counter] += sample->counts[counter];
}

static int compare_visits(gconstpointer left, gconstpointer right) {
    const struct visit *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread - b->thread;
    return a->function != b->function ? (a->function < b->function ? -1 : 1) : a->loop - b->loop;
}

static void keep_visit(const struct visit *visit, double time_s) {
    struct hr_loop_tally *tally = &visit->function->tallies[visit->loop];
    struct hr_loop_visit kept = {visit->rank, visit->thread, time_s};
    if (!tally->visits)
        tally->visits = g_array_new(FALSE, FALSE, sizeof kept);
    g_array_append_val(tally->visits, kept);
    tally->busiest_s = fmax(tally->busiest_s, time_s);
}

/* Takes the visits of one rank, and empties the array. */
static void find_busiest(struct analysis *analysis, GArray *visits) {
    g_array_sort(visits, compare_visits);
    double loop_s = 0, thread_s = 0;
    for (guint i = 0; i < visits->len; i++) {
        const struct visit *visit = &g_array_index(visits, struct visit, i);
        loop_s = visit->time_s + (i && compare_visits(visit - 1, visit) == 0 ? loop_s : 0);
        thread_s = visit->time_s + (i && visit[-1].thread == visit->thread ? thread_s : 0);
        if (i + 1 == visits->len || compare_visits(visit, visit + 1) != 0)
            keep_visit(visit, loop_s);
        analysis->busiest_thread_s = fmax(analysis->busiest_thread_s, thread_s);
    }
    g_array_set_size(visits, 0);
}

static void place_samples(struct analysis *analysis) {
    g_autoptr(GArray) visits = g_array_new(FALSE, FALSE, sizeof(struct visit));
    HR_SCAN(sample, analysis->run, samples) {
        if (visits->len && g_array_index(visits, struct visit, 0).rank != sample->rank)
            find_busiest(analysis, visits);
        analysis->sampled_s += sample->cpu_s;
        if (is_user_code(analysis, sample->module) && !hr_is_in_kernel(sample)) {
            analysis->user_s += sample->cpu_s;
            if (analysis->profile->code.count)
                place_sample(analysis, sample, visits);
        }
    }
    find_busiest(analysis, visits);
}

static GArray *study_loops(struct analysis *analysis, const struct hr_exact_counts *counts) {
    GArray *studies = g_array_new(FALSE, FALSE, sizeof(struct hr_loop_study));
    for (size_t row = 0; row < analysis->profile->functions.count; row++) {
        const struct hr_function_study *function = &analysis->functions[row];
        if (analysis->sampled_s == 0 && counts &&
            is_user_code(analysis, analysis->profile->functions.rows[row].module))
            decode_function(analysis, row);
        struct hr_loop_study study;
        for (int loop = 0; function->flow && loop < function->flow->loop_count; loop++)
            if (hr_study_loop(analysis->profile, counts, function, loop, analysis->sampled_s,
                              &study)) {
                study.importance =
                    fmax(study.loop.coverage, study.loop.busiest_s / analysis->busiest_thread_s);
                g_array_append_val(studies, study);
            }
    }
    hr_observe_loops(analysis->run, analysis->functions, (struct hr_loop_study *)studies->data,
                     studies->len);
    return studies;
}

static int compare_studies(gconstpointer left, gconstpointer right) {
    const struct hr_loop *a = &((const struct hr_loop_study *)left)->loop;
    const struct hr_loop *b = &((const struct hr_loop_study *)right)->loop;
    if (isnan(a->coverage))
        return (a->iterations < b->iterations) - (a->iterations > b->iterations);
    return (a->coverage < b->coverage) - (a->coverage > b->coverage);
}

static void keep_loops(GArray *studies, struct hr_loops *result) {
    g_array_sort(studies, compare_studies);
    result->count = studies->len;
    result->loops = g_renew(struct hr_loop, result->loops, result->count + 1);
    double cumulated = 0;
    for (size_t i = 0; i < result->count; i++) {
        struct hr_loop_study *study = &g_array_index(studies, struct hr_loop_study, i);
        result->loops[i] = study->loop;
        result->loops[i].number = (int)i + 1;
        cumulated += study->loop.coverage;
        result->loops[i].cumulated_coverage = cumulated;
        for (int body = 0; body < study->body_count; body++)
            hr_body_free(study->bodies[body]);
    }
}

static bool can_decode(const struct hr_profile *profile) {
    HR_EACH(machine, profile, machines)
        if (*machine->architecture && strcmp(machine->architecture, hr_isa_architecture) != 0)
            return false;
    return true;
}

static size_t user_code_bytes(const struct analysis *analysis) {
    size_t bytes = 0;
    HR_EACH(function, analysis->profile, functions)
        if (function->code_start >= 0 && is_user_code(analysis, function->module))
            bytes += (size_t)function->size_bytes;
    return bytes;
}

static void analyse(struct analysis *analysis, const struct hr_exact_counts *counts,
                    struct hr_loops *result) {
    const struct hr_profile *profile = analysis->profile;
    place_samples(analysis);
    g_autoptr(GArray) studies = study_loops(analysis, counts);
    if (analysis->sampled_s > 0)
        hr_cost_loops(profile, (struct hr_loop_study *)studies->data, studies->len, result);
    else if (strcmp(profile->run.rows->kind, "count") == 0)
        result->missing = "A counted run has no times. To have both, give `headroom report` a "
                          "timed profile and --counts with this one.";
    else
        result->missing = "The profile has no samples: the run was too short, or sampling was off.";
    keep_loops(studies, result);
}

static void clear_function(struct hr_function_study *function) {
    for (int loop = 0; function->flow && loop < function->flow->loop_count; loop++)
        g_clear_pointer(&function->tallies[loop].visits, g_array_unref);
    hr_flow_free(function->flow);
    g_free(function->block_s);
    g_free(function->tallies);
}

/* `counts` may be NULL, and `user_code` is as in categories.h. */
static struct hr_loops *analyse_profile(const struct hr_run_model *run,
                                        const struct hr_exact_counts *counts,
                                        const char *user_code) {
    const struct hr_profile *profile = &run->profile;
    struct hr_loops *result = g_new0(struct hr_loops, 1);
    result->text = g_string_chunk_new(256);
    result->model = "";
    result->loops = g_new(struct hr_loop, 1); /* Never NULL, so that a range of it can be empty. */
    struct analysis analysis = {.run = run,
                                .profile = profile,
                                .functions =
                                    g_new0(struct hr_function_study, profile->functions.count),
                                .user_modules = g_hash_table_new(g_int64_hash, g_int64_equal)};
    HR_EACH(module, profile, modules)
        if (hr_module_category(module->path, module->is_program, user_code) == HR_CATEGORY_USER)
            g_hash_table_add(analysis.user_modules, (gpointer)&module->module);
    if (!hr_isa_has_decoder)
        result->missing = "This Headroom was " HR_BUILT_WITHOUT_LOOPS
                          ", which also finds an untuned BLAS. One that has it can analyse the "
                          "same profile.";
    else if (!hr_has_time_for_code(user_code_bytes(&analysis)))
        result->left_to_report = true;
    else if (can_decode(profile))
        analyse(&analysis, counts, result);
    else
        result->missing = "Loops are analysed only in x86-64 code.";
    double sampled_s = result->sampled_s = analysis.sampled_s > 0 ? analysis.sampled_s : NAN;
    bool is_script = profile->named_code.count > 0 && analysis.decoded_s == 0 && !result->missing;
    if (is_script)
        result->missing =
            "Loops are analysed only in compiled code, not in Python or generated code.";
    hr_sum_up_loops(result, is_script ? NAN : analysis.user_s / sampled_s,
                    analysis.decoded_s / sampled_s);

    for (size_t row = 0; row < profile->functions.count; row++)
        clear_function(&analysis.functions[row]);
    g_free(analysis.functions);
    g_hash_table_unref(analysis.user_modules);
    return result;
}

static void free_loops(struct hr_loops *loops) {
    for (size_t i = 0; i < loops->count; i++)
        g_clear_pointer(&loops->loops[i].visits, g_array_unref);
    hr_machine_rates_clear(&loops->roofs.rates);
    g_free(loops->roofs.passed_over);
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++)
        g_free(loops->what_ifs[what_if].curve);
    g_string_chunk_free(loops->text);
    g_free(loops->loops);
    g_free(loops);
}

static void *analyse_run(const struct hr_run_model *run) {
    struct hr_loops *loops =
        analyse_profile(run, hr_run_counts(run), hr_catalogue_of(run)->user_code);
    hr_add_outlooks(run, loops);
    return loops;
}

const struct hr_loops *hr_run_loops(const struct hr_run_model *run) {
    return hr_run_cached(run, "loops", analyse_run, (GDestroyNotify)free_loops);
}
