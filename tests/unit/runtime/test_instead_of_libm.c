/* Holds the runtime's own functions to libm's. */
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define fmin own_fmin
#define fmax own_fmax
#define sqrt own_sqrt
#define llround own_llround
#define fegetenv own_fegetenv
#define fesetenv own_fesetenv
#include "runtime/base/arch/instead_of_libm.c" // NOLINT(bugprone-suspicious-include)
#undef fmin
#undef fmax
#undef sqrt
#undef llround
#undef fegetenv
#undef fesetenv

static const double values[] = {0,         0.49999999999999994,
                                0.5,       -0.5,
                                1.5,       2.5,
                                -2.5,      4503599627370497,
                                1e17,      DBL_MIN,
                                DBL_MAX,   INFINITY,
                                -INFINITY, NAN};
enum { VALUES = sizeof values / sizeof *values };

static void assert_same(double a, double b) { assert_true(a == b || (isnan(a) && isnan(b))); }

static void test_arithmetic(void **state) {
    (void)state;
    for (const double *a = values; a < values + VALUES; a++) {
        assert_same(own_sqrt(*a), sqrt(*a));
        if (fabs(*a) < 1e18)
            assert_int_equal(own_llround(*a), llround(*a));
        for (const double *b = values; b < values + VALUES; b++) {
            assert_same(own_fmin(*a, *b), fmin(*a, *b));
            assert_same(own_fmax(*a, *b), fmax(*a, *b));
        }
    }
}

static void assert_environment(int rounding, int traps, int flags) {
    volatile double one = 1, tiny = 1e-30;
    volatile long double long_one = 1;
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), flags);
    assert_int_equal(fegetexcept(), traps);
    assert_int_equal(one + tiny > one, rounding == FE_UPWARD);
    assert_int_equal(long_one + tiny > long_one, rounding == FE_UPWARD);
}

static void test_the_environment_is_put_aside_and_back(void **state) {
    (void)state;
    fenv_t saved;
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_OVERFLOW | FE_INVALID | FE_INEXACT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_DIVBYZERO);
    own_fegetenv(&saved);
    assert_environment(FE_UPWARD, FE_DIVBYZERO, FE_OVERFLOW | FE_INVALID | FE_INEXACT);
    own_fesetenv(FE_DFL_ENV);
    assert_environment(FE_TONEAREST, 0, 0);
    volatile double zero = 0;
    assert_true(isinf(1 / zero));
    own_fesetenv(&saved);
    assert_environment(FE_UPWARD, FE_DIVBYZERO, FE_OVERFLOW | FE_INVALID | FE_INEXACT);
    fesetenv(FE_DFL_ENV);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_arithmetic),
        cmocka_unit_test(test_the_environment_is_put_aside_and_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
