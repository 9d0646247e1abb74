#include "postproc/analysis/loops/balance.h"

#include <glib.h>
#include <math.h>

/* Times combine as a p-norm, so two equal ones take 1.26 times as long as one. */
static const double OVERLAP_POWER = 3;
/* For the range. A core looks only so many instructions ahead, so a scalar loop may ask for fewer
 * lines at once than a vector loop. Then the two times nearly add up. */
static const double POOR_OVERLAP = 1.3;
/* What a compiler's vector loop has of the model's gain: unaligned data and loop overhead cost. */
static const double YIELDS[] = {0.9, 0.55, 1.2}; /* By enum figure. */
/* The range leaves out this much of the weight at either end. */
static const double TAIL = 0.1;
/* Most loops use each byte once. Others are taken to reuse it up to 2^(REUSES/4) times. */
static const double CHANCE_OF_NO_REUSE = 0.7;
enum { REUSES = 56, RATIO_STEPS = 60, BELIEF_STEPS = 10 };
/* Of the weight that the likeliest pair would have. */
static const double LEAST_PLAUSIBLE = 0.002;

enum figure { GAIN, GAIN_LOW, GAIN_HIGH, REUSE, ITERATION_S, FIGURE_COUNT };

struct candidate {
    double figures[FIGURE_COUNT], weight;
};

struct weighing {
    const struct hr_balance_input *input;
    GArray *candidates;
    double weight, data_bound_weight, best_fit;
};

static double norm(double first, double second, double power) {
    return pow(pow(first, power) + pow(second, power), 1 / power);
}

/* The time of two things that overlap, but not perfectly: a little more than the longer. */
static double overlapped_s(double first_s, double second_s) {
    return norm(first_s, second_s, OVERLAP_POWER);
}

static double deviations(struct hr_belief belief, double factor) {
    return log(factor) / (factor < 1 ? belief.spread_down : belief.spread_up);
}

static double normal_weight(double deviations) { return exp(-deviations * deviations / 2); }

/* Much that no model has can slow a core down, so its upper tail is long: Student's t. */
static double core_weight(struct hr_belief belief, double factor) {
    static const double FREEDOM = 6;
    double z = deviations(belief, factor);
    return z < 0 ? normal_weight(z) : pow(1 + z * z / FREEDOM, -(FREEDOM + 1) / 2);
}

/* The core's time with that for the data which is still near. */
static double near_s(const struct hr_balance_input *input, double reuse, double core_gain) {
    return overlapped_s(input->core_s.value / fmax(core_gain, 1),
                        input->used_data_s * (1 - 1 / reuse));
}

/* The factors say how much longer than believed the core and the new data take. */
static void add_candidate(struct weighing *weighing, double reuse, double chance,
                          double core_factor, double data_factor) {
    const struct hr_balance_input *input = weighing->input;
    double fit = core_weight(input->core_s, core_factor) *
                 normal_weight(deviations(input->new_data_s, data_factor));
    weighing->best_fit = fmax(weighing->best_fit, fit);
    if (fit < 1e-3 * weighing->best_fit)
        return;
    double far_s = data_factor * input->new_data_s.value / reuse;
    double before_s = core_factor * near_s(input, reuse, 1);
    double now_s = overlapped_s(before_s, far_s);
    struct candidate candidate = {{[REUSE] = reuse, [ITERATION_S] = now_s}, chance * fit};
    for (enum figure end = GAIN; end <= GAIN_HIGH; end++) {
        double core_gain = 1 + (input->core_gain - 1) * YIELDS[end];
        double after_s = core_factor * near_s(input, reuse, core_gain);
        double gain = now_s / overlapped_s(after_s, far_s);
        double if_poor = norm(before_s, far_s, POOR_OVERLAP) / norm(after_s, far_s, POOR_OVERLAP);
        candidate.figures[end] = end == GAIN_LOW    ? fmin(gain, if_poor)
                                 : end == GAIN_HIGH ? fmax(gain, if_poor)
                                                    : gain;
    }
    g_array_append_val(weighing->candidates, candidate);
    weighing->weight += candidate.weight;
    if (overlapped_s(far_s, core_factor * input->used_data_s * (1 - 1 / reuse)) >
        core_factor * input->core_s.value)
        weighing->data_bound_weight += candidate.weight;
}

/* The pairs that take a measured time differ only in their ratio. */
static void add_pairs_that_take(struct weighing *weighing, double iteration_s, double reuse,
                                double chance) {
    static const double STEP = 0.07;
    double core_s = near_s(weighing->input, reuse, 1);
    double far_s = weighing->input->new_data_s.value / reuse;
    for (int step = -RATIO_STEPS; step <= RATIO_STEPS; step++) {
        double ratio = exp(STEP * step);
        double core_factor = iteration_s / overlapped_s(core_s, ratio * far_s);
        add_candidate(weighing, reuse, chance, core_factor, ratio * core_factor);
    }
}

static void add_all_pairs(struct weighing *weighing) {
    static const double STEP = 0.1;
    for (int core = -BELIEF_STEPS; core <= BELIEF_STEPS; core++)
        for (int data = -BELIEF_STEPS; data <= BELIEF_STEPS; data++)
            add_candidate(weighing, 1, 1, exp(STEP * core), exp(STEP * data));
}

/* A little reuse, as in a stencil, is more common than much. */
static double share_of_reuse(int step) { return 1.0 / (step + 4); }

/* A slow intake of new data may be a slow loop, or a fast one that goes over each block often. */
static void add_all_reuses(struct weighing *weighing, double new_iteration_s) {
    add_pairs_that_take(weighing, new_iteration_s, 1, CHANCE_OF_NO_REUSE);
    double shares = 0;
    for (int step = 1; step <= REUSES; step++)
        shares += share_of_reuse(step);
    for (int step = 1; step <= REUSES; step++) {
        double reuse = exp2(step / 4.0);
        add_pairs_that_take(weighing, new_iteration_s / reuse, reuse,
                            (1 - CHANCE_OF_NO_REUSE) * share_of_reuse(step) / shares);
    }
}

static int compare_figure(gconstpointer left, gconstpointer right, gpointer figure) {
    double a = ((const struct candidate *)left)->figures[GPOINTER_TO_INT(figure)];
    double b = ((const struct candidate *)right)->figures[GPOINTER_TO_INT(figure)];
    return (a > b) - (a < b);
}

static double quantile(const struct weighing *weighing, enum figure figure, double share) {
    g_array_sort_with_data(weighing->candidates, compare_figure, GINT_TO_POINTER(figure));
    double below = 0, value = NAN;
    for (guint i = 0; i < weighing->candidates->len && below < share * weighing->weight; i++) {
        const struct candidate *candidate =
            &g_array_index(weighing->candidates, struct candidate, i);
        below += candidate->weight;
        value = candidate->figures[figure];
    }
    return value;
}

struct hr_balance hr_weigh_balance(const struct hr_balance_input *input) {
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct weighing weighing = {.input = input, .candidates = candidates};
    if (input->iteration_s > 0)
        add_pairs_that_take(&weighing, input->iteration_s,
                            fmax(input->new_iteration_s / input->iteration_s, 1), 1);
    else if (input->new_iteration_s > 0)
        add_all_reuses(&weighing, input->new_iteration_s);
    else
        add_all_pairs(&weighing);
    return (struct hr_balance){.is_explained = weighing.best_fit >= LEAST_PLAUSIBLE,
                               .gain = quantile(&weighing, GAIN, 0.5),
                               .gain_low = quantile(&weighing, GAIN_LOW, TAIL),
                               .gain_high = quantile(&weighing, GAIN_HIGH, 1 - TAIL),
                               .data_bound_chance = weighing.data_bound_weight / weighing.weight,
                               .reuse = quantile(&weighing, REUSE, 0.5),
                               .iteration_s = quantile(&weighing, ITERATION_S, 0.5)};
}
