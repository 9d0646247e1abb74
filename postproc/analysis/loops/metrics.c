/* The loop metrics of a whole program. */
#include "postproc/analysis/loops/analysis.h"

#include <math.h>

const char *const hr_loop_level_names[] = {"single", "innermost", "in-between", "outermost"};
const char *const hr_what_if_keys[] = {"no_scalar_integer", "fp_vectorised", "fully_vectorised",
                                       "only_fp_arithmetic"};
const char *const hr_what_if_titles[] = {"No scalar integer", "FP vectorised", "Fully vectorised",
                                         "Only FP arithmetic"};

/* By the bits of enum hr_loop_need. */
static const struct {
    const char *obstacle, *remedy;
} need_names[] = {{"dependency", "a dependency broken"},
                  {"reduction", "-ffast-math"},
                  {"strides", "contiguous data"},
                  {"branches", "branches removed"},
                  {"calls", "calls inlined"},
                  {"nest", "inner loops split off"},
                  {"SSE", "-march=native"},
                  {"errno", "-fno-math-errno"},
                  {"early exit", "a known length"},
                  {"shared variable", "a local variable"},
                  {"rounding", "-fno-trapping-math"}};

static char *list_needs(unsigned needs, bool as_remedies) {
    GString *text = g_string_new(NULL);
    for (size_t bit = 0; bit < G_N_ELEMENTS(need_names); bit++)
        if (needs & (1U << bit))
            g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                                   as_remedies ? need_names[bit].remedy : need_names[bit].obstacle);
    return g_string_free(text, FALSE);
}

char *hr_loop_needs_text(unsigned needs) { return list_needs(needs, true); }

char *hr_loop_obstacles_text(unsigned needs) { return list_needs(needs, false); }

char *hr_loop_obstacles_legend(unsigned needs) {
    static const char *const meanings[G_N_ELEMENTS(need_names)] = {
        "an iteration needs a result of the one before",
        "a sum must be added in another order, which -ffast-math allows",
        "its data does not lie side by side",
        "its iterations take different ways",
        "it calls a function",
        "it holds other loops",
        "it was built for 128-bit vectors (see `--view build`)",
        "sqrt must set errno, unless built with -fno-math-errno",
        "it ends on a test of its data",
        "each iteration stores to one variable",
        "gcc vectorises floor and the like only with -fno-trapping-math"};
    GString *text = g_string_new(NULL);
    for (size_t bit = 0; bit < G_N_ELEMENTS(need_names); bit++)
        if (needs & (1U << bit))
            g_string_append_printf(text, " \"%s\" means that %s.", need_names[bit].obstacle,
                                   meanings[bit]);
    return g_string_free(text, FALSE);
}

double hr_array_access_efficiency(const struct hr_loop_body *body) {
    static const double scores[HR_STRIDE_COUNT] = {1, 1, 0.75, 0.5, 0};
    double score = 0, accesses = 0;
    for (enum hr_stride stride = 0; stride < HR_STRIDE_COUNT; stride++) {
        score += scores[stride] * body->accesses[stride];
        accesses += body->accesses[stride];
    }
    return accesses > 0 ? score / accesses : NAN;
}

static int compare_gains(gconstpointer left, gconstpointer right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

static struct hr_what_if_result cumulate(const struct hr_loops *loops, enum hr_what_if what_if) {
    GArray *gains = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < loops->count; i++)
        if (loops->loops[i].gain[what_if] > 0)
            g_array_append_val(gains, loops->loops[i].gain[what_if]);
    g_array_sort(gains, compare_gains);
    struct hr_what_if_result result = {.speedup = 1, .curve_length = gains->len};
    result.curve = (double *)g_array_free(gains, FALSE);
    double gain = 0;
    for (size_t k = 0; k < result.curve_length; k++) {
        gain += result.curve[k];
        result.curve[k] = result.speedup = 1 / (1 - gain);
    }
    for (double reached = 1; reached - 1 < 0.8 * (result.speedup - 1);)
        reached = result.curve[result.loops_to_80++];
    return result;
}

void hr_sum_up_loops(struct hr_loops *result, double user_time, double decoded_time) {
    double in_loops = 0, innermost = 0, not_costed = 0, flow_gain = 0, score = 0, scored = 0;
    for (const struct hr_loop *loop = result->loops; loop < result->loops + result->count; loop++) {
        in_loops += loop->coverage;
        not_costed += isnan(loop->cycles) ? loop->coverage : 0;
        if (!hr_loop_is_innermost(loop))
            continue;
        innermost += loop->coverage;
        flow_gain += loop->paths > 2 ? loop->gain[HR_FULLY_VECTORISED] : 0;
        double efficiency = hr_array_access_efficiency(&loop->body);
        score += isnan(efficiency) ? 0 : efficiency * loop->coverage;
        scored += isnan(efficiency) ? 0 : loop->coverage;
    }
    bool sampled = !isnan(user_time), costed = sampled && !result->missing;
    result->time_in_loops = sampled ? in_loops : NAN;
    result->time_in_innermost_loops = sampled ? innermost : NAN;
    result->time_not_analysed = user_time - decoded_time + not_costed;
    result->user_code_analysed =
        user_time > 0 ? fmax(1 - result->time_not_analysed / user_time, 0) : NAN;
    result->array_access_efficiency = scored > 0 ? score / scored : NAN;
    result->perfect_flow_complexity = costed ? 1 / (1 - flow_gain) : NAN;
    for (enum hr_what_if what_if = 0; what_if < HR_WHAT_IF_COUNT; what_if++)
        result->what_ifs[what_if] =
            costed ? cumulate(result, what_if)
                   : (struct hr_what_if_result){.speedup = NAN, .loops_to_80 = -1};
}
