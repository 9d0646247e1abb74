/* The search of `headroom tune`, on simulated machines whose answers are known. */
#include "postproc/analysis/tuning/search.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum { CANDIDATES = 8 };

/* A run of the baseline takes 1 s on a quiet machine. The other figures are shares of that. */
struct machine {
    double scatter;
    double spikes; /* The chance that a run is 20% to 100% longer. */
    double load;   /* A level that wanders, as other jobs come and go. */
    double drift;  /* For each run. */
    double rhythm; /* Every second run is this much longer. */
};

static const struct machine quiet = {.scatter = 0.005}, usual = {0.02, 0.05, 0.02, 0, 0};

struct world {
    struct machine machine;
    double speedups[CANDIDATES]; /* 0 for no effect. They multiply. */
    hr_choice same_cure;         /* Of these, only the first in a choice has any effect. */
    hr_choice failing;           /* A choice that has all of these fails, */
    enum hr_stage failing_from;  /* from this stage on. */
    double budget_s;             /* Of each sitting; 0 for no limit. */

    gsl_rng *random;
    double level, used_s;
    int runs, runs_in_sitting;
};

static enum hr_ending simulate(void *context, enum hr_stage stage, hr_choice choice, double limit_s,
                               double *seconds, struct hr_error *failure) {
    struct world *world = context;
    const struct machine *machine = &world->machine;
    world->level = 0.8 * world->level + gsl_ran_gaussian(world->random, 0.6 * machine->load);
    double time_s = exp(world->level + gsl_ran_gaussian(world->random, machine->scatter) +
                        machine->drift * world->runs + machine->rhythm * (world->runs % 2));
    if (gsl_rng_uniform(world->random) < machine->spikes)
        time_s *= gsl_ran_flat(world->random, 1.2, 2);
    time_s *= world->runs_in_sitting++ == 0 ? 3 : 1; /* It starts cold. */
    world->runs++;
    for (int i = 0; i < CANDIDATES; i++) {
        bool is_idle = (world->same_cure & HR_ONLY(i)) && (world->same_cure & choice) % HR_ONLY(i);
        if ((choice & HR_ONLY(i)) && world->speedups[i] > 0 && !is_idle)
            time_s /= world->speedups[i];
    }
    world->used_s += fmin(time_s, limit_s);
    hr_fail(failure, "as planned");
    if (world->failing && (choice & world->failing) == world->failing &&
        stage >= world->failing_from)
        return HR_FAILED;
    if (time_s > limit_s)
        return HR_CUT_OFF;
    *seconds = time_s;
    return HR_RAN;
}

static double left_s(void *context) {
    const struct world *world = context;
    return world->budget_s > 0 ? world->budget_s - world->used_s : INFINITY;
}

static void keep_nothing(void *context, const struct hr_timing *timing) {
    (void)context;
    (void)timing;
}

struct outcome {
    enum hr_verdict verdict;
    struct hr_trial best; /* Zeros if there is none. */
    enum hr_fate first_fate;
    int runs, sittings;
};

/* Starts the search again and again, up to `sittings` times, until it is finished. */
static struct outcome tune(struct world world, unsigned seed, int sittings) {
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(hr_candidate_free);
    for (int i = 0; i < CANDIDATES; i++)
        g_ptr_array_add(candidates, hr_candidate_new("any"));
    world.random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(world.random, seed + 1);
    struct hr_runner runner = {simulate, left_s, keep_nothing, &world};
    g_auto(hr_stopwatch) watch = {0};
    hr_stopwatch_init(&watch);
    watch.run_s = 1;
    struct outcome outcome = {0};
    for (bool is_finished = false; !is_finished && outcome.sittings < sittings;
         outcome.sittings++) {
        world.used_s = world.runs_in_sitting = 0;
        watch.is_warm = false;
        watch.runner = &runner;
        g_array_set_size(watch.baselines_s, 0);
        g_auto(hr_search_result) result = hr_search(candidates, &watch);
        is_finished = !result.is_cut_short;
        assert_true(result.best || !outcome.best.choice); /* No sitting loses a winner. */
        outcome.verdict = result.verdict;
        outcome.best = result.best ? *result.best : (struct hr_trial){0};
        outcome.first_fate = g_array_index(result.trials, struct hr_trial, 0).fate;

        /* A finished search is told again from its timings alone. */
        watch.runner = NULL;
        g_auto(hr_search_result) again = hr_search(candidates, &watch);
        assert_true(!is_finished || (!again.is_cut_short && again.verdict == result.verdict));
    }
    outcome.runs = world.runs;
    gsl_rng_free(world.random);
    return outcome;
}

static void noise_drift_and_a_cold_start_make_no_winner(void **state) {
    (void)state;
    enum { TRIES = 1000 };
    static const struct {
        const char *name;
        struct machine machine;
    } kinds[] = {{"usual", {0.02, 0.05, 0.02, 0, 0}},     {"scattered", {.scatter = 0.1}},
                 {"busy", {0.1, 0.2, 0.25, 0, 0}},        {"wandering", {0.02, 0, 0.2, 0, 0}},
                 {"speeding up", {0.02, 0, 0, -0.02, 0}}, {"slowing down", {0.02, 0, 0, 0.02, 0}},
                 {"rhythmic", {0.02, 0, 0, 0, 0.2}}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        int wins = 0, runs = 0;
        for (unsigned seed = 0; seed < TRIES; seed++) {
            struct outcome outcome = tune((struct world){.machine = kinds[i].machine}, seed, 1);
            assert_int_not_equal(outcome.verdict, HR_UNDECIDED);
            wins += outcome.verdict == HR_FASTER;
            runs += outcome.runs;
        }
        print_message("%s: %d false wins in %d, of %d runs each\n", kinds[i].name, wins, TRIES,
                      runs / TRIES);
        assert_in_range(wins, 0, TRIES / 50);
    }
}

static void a_gain_is_found_alone_and_is_not_inflated(void **state) {
    (void)state;
    enum { TRIES = 500 };
    static const struct {
        double speedup;
        int least_found;
    } gains[] = {{1.1, TRIES / 2}, {1.2, 8 * TRIES / 10}, {1.5, 95 * TRIES / 100}};
    for (size_t i = 0; i < G_N_ELEMENTS(gains); i++) {
        double truth = gains[i].speedup, sum = 0;
        int found = 0, alone = 0, covered = 0;
        for (unsigned seed = 0; seed < TRIES; seed++) {
            struct hr_trial best = tune((struct world){usual, .speedups[5] = truth}, seed, 1).best;
            if (!(best.choice & HR_ONLY(5)))
                continue;
            found++;
            alone += best.choice == HR_ONLY(5);
            covered += best.low <= truth && truth <= best.high;
            sum += best.speedup;
        }
        print_message("%.1f: found %d in %d, alone %d, in range %d, mean %.3f\n", truth, found,
                      TRIES, alone, covered, sum / found);
        assert_in_range(found, gains[i].least_found, TRIES);
        assert_in_range(alone, 95 * found / 100, found);
        assert_in_range(covered, 88 * found / 100, found);
        assert_float_equal(sum / found, truth, 0.025 * truth);
    }
}

static void winners_combine_but_two_cures_of_one_loss_do_not(void **state) {
    (void)state;
    struct world world = {quiet, {2, 1.5, 0.7, 1.2}, .same_cure = HR_ONLY(0) | HR_ONLY(1)};
    struct outcome outcome = tune(world, 0, 1);
    assert_int_equal(outcome.best.choice, HR_ONLY(0) | HR_ONLY(3));
    assert_float_equal(outcome.best.speedup, 2.4, 0.05);
    assert_in_range(outcome.runs, 1, 50);
}

static void what_fails_at_any_stage_never_wins(void **state) {
    (void)state;
    for (enum hr_stage stage = HR_SCREENING; stage < HR_STAGE_COUNT; stage++) {
        struct world world = {quiet, {3, 1.5}, .failing = HR_ONLY(0), .failing_from = stage};
        struct outcome outcome = tune(world, 0, 1);
        assert_int_equal(outcome.best.choice, HR_ONLY(1));
        assert_int_equal(outcome.first_fate, HR_FATE_FAILED);
        world.failing = HR_ONLY(0) | HR_ONLY(1);
        assert_int_equal(tune(world, 0, 1).best.choice, HR_ONLY(0));
    }
}

static void a_small_budget_gives_no_verdict_but_sittings_add_up(void **state) {
    (void)state;
    struct world world = {quiet, .speedups[7] = 1.5, .budget_s = 9};
    assert_int_equal(tune(world, 0, 1).verdict, HR_UNDECIDED);
    struct outcome outcome = tune(world, 0, 20);
    assert_int_equal(outcome.best.choice, HR_ONLY(7));
    assert_in_range(outcome.sittings, 2, 19);
}

static void a_later_sitting_improves_on_a_winner(void **state) {
    (void)state;
    struct world world = {quiet, {1.3, [7] = 2}, .budget_s = 13};
    assert_int_equal(tune(world, 0, 1).best.choice, HR_ONLY(0));
    for (int budget_s = 7; budget_s < 20; budget_s++) {
        world.budget_s = budget_s;
        assert_int_equal(tune(world, 0, 40).best.choice, HR_ONLY(0) | HR_ONLY(7));
    }
}

static void time_is_kept_back_to_confirm_an_early_leader(void **state) {
    (void)state;
    struct outcome outcome = tune((struct world){quiet, {10}, .budget_s = 10}, 0, 1);
    assert_int_equal(outcome.best.choice, HR_ONLY(0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_drift_and_a_cold_start_make_no_winner),
        cmocka_unit_test(a_gain_is_found_alone_and_is_not_inflated),
        cmocka_unit_test(winners_combine_but_two_cures_of_one_loss_do_not),
        cmocka_unit_test(what_fails_at_any_stage_never_wins),
        cmocka_unit_test(a_small_budget_gives_no_verdict_but_sittings_add_up),
        cmocka_unit_test(a_later_sitting_improves_on_a_winner),
        cmocka_unit_test(time_is_kept_back_to_confirm_an_early_leader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
