#include "postproc/util/change.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

static struct hr_series series_of(const double *values, size_t count) {
    struct hr_series series = {0};
    for (size_t i = 0; i < count; i++)
        hr_series_add(&series, values[i]);
    return series;
}

static void a_series_skips_what_is_unknown(void **state) {
    (void)state;
    struct hr_series series = series_of((double[]){NAN, 4, 2, 6}, 4);
    assert_float_equal(hr_series_mean(&series), 4, 1e-6);
    assert_float_equal(hr_series_deviation(&series), 2, 1e-6);
    assert_float_equal(series.min, 2, 0);
    assert_true(isnan(hr_series_mean(&(struct hr_series){0})));
}

static void the_p_value_is_students(void **state) {
    (void)state;
    /* Tables give t = 3.747 for 1% with 4 degrees of freedom. */
    double shift = 3.747 * sqrt(2.0 / 3);
    struct hr_series before = series_of((double[]){9, 10, 11}, 3);
    struct hr_series after = series_of((double[]){9 + shift, 10 + shift, 11 + shift}, 3);
    struct hr_change change = hr_change_between(&before, &after, 0);
    assert_float_equal(change.relative, shift / 10, 1e-6);
    assert_float_equal(change.sigma, 1, 1e-6);
    assert_float_equal(change.p_value, 0.01, 1e-5);
}

static void sigma_is_never_below_the_counting_noise(void **state) {
    (void)state;
    struct hr_series before = series_of((double[]){0.99, 0.99}, 2);
    struct hr_series after = series_of((double[]){1.01, 1.01}, 2);
    struct hr_change change = hr_change_between(&before, &after, 0.01);
    assert_float_equal(change.sigma, 0.1, 1e-6);
    assert_true(change.p_value > 0.4);
    assert_float_equal(hr_change_between(&before, &before, 0).p_value, 0.5, 1e-6);
}

static void single_runs_have_no_noise(void **state) {
    (void)state;
    struct hr_series before = series_of((double[]){1}, 1), after = series_of((double[]){2}, 1);
    struct hr_change change = hr_change_between(&before, &after, 0.001);
    assert_float_equal(change.relative, 1, 1e-6);
    assert_true(isnan(change.sigma) && isnan(change.p_value));
}

static void holm_steps_down_and_stops(void **state) {
    (void)state;
    bool beyond[4];
    /* The limits are 2% of 4/8, 2/4, 1/2 and 1/1, but the last test is not reached. */
    struct hr_significance_test tests[] = {{0.012, 1, &beyond[0]},
                                           {0.009, 2, &beyond[1]},
                                           {0.011, 1, &beyond[2]},
                                           {0.009, 4, &beyond[3]}};
    hr_judge_together(tests, 4);
    assert_memory_equal(beyond, ((bool[]){false, true, false, true}), sizeof beyond);
}

static void many_rows_raise_no_more_false_alarms_than_one(void **state) {
    (void)state;
    enum { ROWS = 100, TRIALS = 1000 };
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    int alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct hr_significance_test tests[ROWS];
        bool beyond[ROWS], slower[ROWS], alarm = false;
        for (int row = 0; row < ROWS; row++) {
            struct hr_series sides[2] = {0};
            for (int run = 0; run < 10; run++)
                hr_series_add(&sides[run % 2], 1 + gsl_ran_gaussian(random, 0.1));
            struct hr_change change = hr_change_between(&sides[0], &sides[1], 0);
            tests[row] =
                (struct hr_significance_test){change.p_value, 1.0 / (row + 1), &beyond[row]};
            slower[row] = change.difference > 0;
        }
        hr_judge_together(tests, ROWS);
        for (int row = 0; row < ROWS; row++)
            alarm = alarm || (beyond[row] && slower[row]);
        alarms += alarm;
    }
    assert_in_range(alarms, 8, 33);
    gsl_rng_free(random);
}

static struct hr_change noisy_change(gsl_rng *random, size_t runs, double difference) {
    struct hr_series sides[2] = {0};
    for (size_t run = 0; run < runs; run++) {
        hr_series_add(&sides[0], 1 + gsl_ran_gaussian(random, 0.1));
        hr_series_add(&sides[1], 1 + difference + gsl_ran_gaussian(random, 0.1));
    }
    return hr_change_between(&sides[0], &sides[1], 0);
}

/* The number rests on the noise that four runs a side showed, so it falls a little short of four
 * times in five. */
static void the_runs_that_should_tell_mostly_do(void **state) {
    (void)state;
    enum { TRIALS = 500 };
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    int told = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct hr_change first = noisy_change(random, 4, 0.1);
        size_t runs = hr_runs_to_tell(&first, 0.1, HR_FALSE_ALARM_RATE);
        struct hr_change next = noisy_change(random, runs, 0.1);
        bool is_told = next.p_value <= HR_FALSE_ALARM_RATE;
        assert_int_equal(is_told,
                         fabs(next.difference) >= hr_noise_limit(&next, HR_FALSE_ALARM_RATE));
        told += is_told;
    }
    assert_in_range(told, 0.65 * TRIALS, 0.85 * TRIALS);
    gsl_rng_free(random);
}

static void failures_get_fishers_test(void **state) {
    (void)state;
    /* Of the 252 ways to choose 5 runs from 10, 26 hold at least 4 of the 5 that failed. */
    assert_float_equal(hr_chance_of_failures(1, 5, 4, 5), 26.0 / 252, 1e-6);
    assert_float_equal(hr_chance_of_failures(3, 3, 3, 3), 1, 1e-6);
    assert_float_equal(hr_chance_of_failures(5, 5, 1, 5), 1, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_series_skips_what_is_unknown),
        cmocka_unit_test(the_p_value_is_students),
        cmocka_unit_test(sigma_is_never_below_the_counting_noise),
        cmocka_unit_test(single_runs_have_no_noise),
        cmocka_unit_test(the_runs_that_should_tell_mostly_do),
        cmocka_unit_test(failures_get_fishers_test),
        cmocka_unit_test(holm_steps_down_and_stops),
        cmocka_unit_test(many_rows_raise_no_more_false_alarms_than_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
