/* The few functions of libm that the preloaded library calls. Each is a few instructions, while
 * loading libm would add a sixth to the start of every process. They are not exported. */
#include <emmintrin.h>
#include <fenv.h>
#include <math.h>

double fmin(double a, double b) { return isnan(b) || isless(a, b) ? a : b; }

double fmax(double a, double b) { return isnan(b) || isgreater(a, b) ? a : b; }

double sqrt(double value) {
    return _mm_cvtsd_f64(_mm_sqrt_sd(_mm_setzero_pd(), _mm_set_sd(value)));
}

long long llround(double value) {
    long long whole = _mm_cvttsd_si64(_mm_set_sd(value));
    double rest = value - (double)whole;
    return fabs(rest) < 1 ? whole + (rest >= 0.5) - (rest <= -0.5) : whole;
}

/* A fenv_t is what fnstenv stores for the x87 unit, followed by the SSE unit's register. fnstenv
 * also masks all exceptions, which loading the result undoes. */
int fegetenv(fenv_t *environment) {
    __asm__ volatile("fnstenv %0; fldenv %0" : "=m"(*environment));
    environment->__mxcsr = _mm_getcsr();
    return 0;
}

int fesetenv(const fenv_t *environment) {
    if (environment == FE_DFL_ENV) {
        __asm__ volatile("fninit");
        _mm_setcsr(_MM_MASK_MASK);
    } else {
        __asm__ volatile("fldenv %0" : : "m"(*environment));
        _mm_setcsr(environment->__mxcsr);
    }
    return 0;
}
