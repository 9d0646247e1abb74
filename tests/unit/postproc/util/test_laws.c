#include "postproc/util/laws.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum { POINTS = 5 };

static double law_time(double p, double serial, double coherency) {
    return 10 * ((1 - serial) / p + serial + coherency * (p - 1));
}

/* Times at p = 1, 2, 4, 8 and 16, with 3% of noise if there is a generator. */
static void measure(struct hr_timing timings[POINTS], double serial, double coherency, int repeats,
                    gsl_rng *random) {
    for (int i = 0; i < POINTS; i++) {
        timings[i] = (struct hr_timing){.p = 1 << i};
        for (int repeat = 0; repeat < repeats; repeat++)
            hr_series_add(&timings[i].time, law_time(timings[i].p, serial, coherency) *
                                                (random ? gsl_ran_lognormal(random, 0, 0.03) : 1));
    }
}

static void exact_times_give_back_their_law(void **state) {
    (void)state;
    struct hr_timing timings[POINTS];
    struct hr_fit fit;
    measure(timings, 0.2, 0, 1, NULL);
    assert_true(hr_fit_law(HR_AMDAHL, timings, POINTS, &fit));
    assert_float_equal(fit.serial_fraction.value, 0.2, 1e-6);
    assert_float_equal(hr_fit_time(&fit, 32).high, 2.25, 1e-5);
    assert_float_equal(hr_fit_reach(&fit, 0.5), 6, 1e-5);
    assert_true(isinf(hr_fit_peak(&fit)));

    measure(timings, 0.1, 0.009, 1, NULL);
    assert_true(hr_fit_law(HR_USL, timings, POINTS, &fit));
    assert_float_equal(fit.serial_fraction.value, 0.1, 1e-6);
    assert_float_equal(fit.coherency.value, 0.009, 1e-6);
    assert_float_equal(hr_fit_peak(&fit), 10, 1e-5);
    assert_float_equal(hr_fit_reach(&fit, 10 / (4 * law_time(4, 0.1, 0.009))), 4, 1e-5);
}

static void too_few_points_give_no_fit(void **state) {
    (void)state;
    struct hr_timing timings[POINTS];
    struct hr_fit fit;
    measure(timings, 0.2, 0, 5, NULL);
    assert_false(hr_fit_law(HR_AMDAHL, timings, 2, &fit));
    assert_true(hr_fit_law(HR_AMDAHL, timings, 3, &fit));
    assert_false(hr_fit_law(HR_USL, timings, 3, &fit));
}

static void superlinear_times_never_predict_below_zero(void **state) {
    (void)state;
    struct hr_timing timings[POINTS];
    struct hr_fit fit;
    measure(timings, -0.04, 0, 1, NULL);
    assert_true(hr_fit_law(HR_USL, timings, POINTS, &fit));
    assert_float_equal(fit.serial_fraction.value, 0, 0);
    assert_true(fit.misfit > 0.1);
    assert_true(hr_fit_time(&fit, 32).low > 0);
    assert_true(isinf(hr_fit_reach(&fit, 0.7)));
}

static void intervals_hold_the_truth_19_times_in_20(void **state) {
    (void)state;
    enum { TRIALS = 1000 };
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (int repeats = 1; repeats <= 3; repeats += 2)
        for (enum hr_law law = HR_AMDAHL; law <= HR_USL; law++) {
            double coherency = law == HR_USL ? 0.005 : 0;
            int runs_held = 0, fractions_held = 0;
            for (int trial = 0; trial < TRIALS; trial++) {
                struct hr_timing timings[POINTS];
                struct hr_fit fit;
                measure(timings, 0.2, coherency, repeats, random);
                assert_true(hr_fit_law(law, timings, POINTS, &fit));
                struct hr_estimate predicted = hr_fit_time(&fit, 32);
                double run = law_time(32, 0.2, coherency) * gsl_ran_lognormal(random, 0, 0.03);
                runs_held += predicted.low <= run && run <= predicted.high;
                fractions_held += fit.serial_fraction.low <= 0.2 && 0.2 <= fit.serial_fraction.high;
            }
            assert_in_range(runs_held, 925, 980);
            assert_in_range(fractions_held, 925, 980);
        }
    gsl_rng_free(random);
}

static void karp_flatt_inverts_amdahl(void **state) {
    (void)state;
    assert_float_equal(hr_karp_flatt(2.5, 4), 0.2, 1e-6);
    assert_true(isnan(hr_karp_flatt(1, 1)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_times_give_back_their_law),
        cmocka_unit_test(too_few_points_give_no_fit),
        cmocka_unit_test(superlinear_times_never_predict_below_zero),
        cmocka_unit_test(intervals_hold_the_truth_19_times_in_20),
        cmocka_unit_test(karp_flatt_inverts_amdahl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
