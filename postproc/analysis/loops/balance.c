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
static const double CHANCE_OF_NO_REUSE = 0.7, CHANCE_OF_NO_REUSE_IN_TILES = 0.02;
/* With no rate to go by, a tile is taken to be used 2^2 to 2^9 times. */
enum { LEAST_TILE_POWER = 2, MOST_TILE_POWER = 9 };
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

/* The three times that make up an iteration. */
struct times {
    double core_s, used_data_s, new_data_s;
};

/* The factors say how much longer than believed the core and the new data take. */
static struct times times_of(const struct hr_balance_input *input, double core_factor,
                             double data_factor) {
    return (struct times){core_factor * input->core_s.value, core_factor * input->used_data_s,
                          data_factor * input->new_data_s.value};
}

/* The first pass over a block waits for new data, and the later ones fetch none meanwhile. */
static double mean_s(struct times times, double reuse, double core_gain, double new_overlap) {
    double core_s = times.core_s / fmax(core_gain, 1);
    double first_s = norm(core_s, times.new_data_s, new_overlap);
    return reuse > 1
               ? (first_s + (reuse - 1) * norm(core_s, times.used_data_s, OVERLAP_POWER)) / reuse
               : first_s;
}

static void add_candidate(struct weighing *weighing, double reuse, double chance,
                          double core_factor, double data_factor) {
    const struct hr_balance_input *input = weighing->input;
    double fit = core_weight(input->core_s, core_factor) *
                 normal_weight(deviations(input->new_data_s, data_factor));
    weighing->best_fit = fmax(weighing->best_fit, fit);
    if (fit < 1e-3 * weighing->best_fit)
        return;
    struct times times = times_of(input, core_factor, data_factor);
    double now_s = mean_s(times, reuse, 1, OVERLAP_POWER);
    double now_if_poor_s = mean_s(times, reuse, 1, POOR_OVERLAP);
    struct candidate candidate = {{[REUSE] = reuse, [ITERATION_S] = now_s}, chance * fit};
    for (enum figure end = GAIN; end <= GAIN_HIGH; end++) {
        double core_gain = 1 + (input->core_gain - 1) * YIELDS[end];
        double gain = now_s / mean_s(times, reuse, core_gain, OVERLAP_POWER);
        double if_poor = now_if_poor_s / mean_s(times, reuse, core_gain, POOR_OVERLAP);
        candidate.figures[end] = end == GAIN_LOW    ? fmin(gain, if_poor)
                                 : end == GAIN_HIGH ? fmax(gain, if_poor)
                                                    : gain;
    }
    g_array_append_val(weighing->candidates, candidate);
    weighing->weight += candidate.weight;
    if ((times.new_data_s + (reuse - 1) * times.used_data_s) / reuse > times.core_s)
        weighing->data_bound_weight += candidate.weight;
}

/* The pairs that take a measured time differ only in their ratio. */
static void add_pairs_that_take(struct weighing *weighing, double iteration_s, double reuse,
                                double chance) {
    static const double STEP = 0.07;
    for (int step = -RATIO_STEPS; step <= RATIO_STEPS; step++) {
        double ratio = exp(STEP * step);
        double core_factor =
            iteration_s / mean_s(times_of(weighing->input, 1, ratio), reuse, 1, OVERLAP_POWER);
        add_candidate(weighing, reuse, chance, core_factor, ratio * core_factor);
    }
}

static void add_all_pairs(struct weighing *weighing, double reuse) {
    static const double STEP = 0.1;
    for (int core = -BELIEF_STEPS; core <= BELIEF_STEPS; core++)
        for (int data = -BELIEF_STEPS; data <= BELIEF_STEPS; data++)
            add_candidate(weighing, reuse, 1, exp(STEP * core), exp(STEP * data));
}

/* A little reuse, as in a stencil, is more common than much. */
static double share_of_reuse(int step) { return 1.0 / (step + 4); }

/* A slow intake of new data may be a slow loop, or a fast one that goes over each block often. */
static void add_all_reuses(struct weighing *weighing, double new_iteration_s) {
    double no_reuse = weighing->input->is_tiled ? CHANCE_OF_NO_REUSE_IN_TILES : CHANCE_OF_NO_REUSE;
    add_pairs_that_take(weighing, new_iteration_s, 1, no_reuse);
    double shares = 0;
    for (int step = 1; step <= REUSES; step++)
        shares += share_of_reuse(step);
    for (int step = 1; step <= REUSES; step++) {
        double reuse = exp2(step / 4.0);
        add_pairs_that_take(weighing, new_iteration_s / reuse, reuse,
                            (1 - no_reuse) * share_of_reuse(step) / shares);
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
    else if (input->is_tiled)
        for (int power = LEAST_TILE_POWER; power <= MOST_TILE_POWER; power++)
            add_all_pairs(&weighing, exp2(power));
    else
        add_all_pairs(&weighing, 1);
    return (struct hr_balance){.is_explained = weighing.best_fit >= LEAST_PLAUSIBLE,
                               .gain = quantile(&weighing, GAIN, 0.5),
                               .gain_low = quantile(&weighing, GAIN_LOW, TAIL),
                               .gain_high = quantile(&weighing, GAIN_HIGH, 1 - TAIL),
                               .data_bound_chance = weighing.data_bound_weight / weighing.weight,
                               .reuse = quantile(&weighing, REUSE, 0.5),
                               .iteration_s = quantile(&weighing, ITERATION_S, 0.5)};
}
