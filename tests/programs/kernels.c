/* Loops whose data fits in L1. Prints the cycles that each takes for one element, measured against
 * a chain of additions, which take one cycle each whatever the clock rate. */
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { N = 768, CALLS = 200, CHAIN = 20000 };
static const double SECONDS_EACH = 0.1;

_Alignas(64) double a[N + 8], b[N + 8], c[N + 8], d[N + 8];
_Alignas(64) float x[2 * N], y[2 * N];
_Alignas(64) int where[N];
double scalar = 1e-9, result;

#define KERNEL(name, elements, statement)                                                          \
    __attribute__((noinline, aligned(64))) void name(void) {                                       \
        double s = scalar;                                                                         \
        for (int i = 0; i < (elements); i++)                                                       \
            statement;                                                                             \
        result = s;                                                                                \
    }                                                                                              \
    enum { name##_elements = (elements) };

/* clang-format off */
KERNEL(scale, N, a[i] = s * b[i])
KERNEL(triad, N, a[i] = b[i] + c[i] * d[i])
KERNEL(daxpy, N, a[i] += s * b[i])
KERNEL(saxpy, 2 * N, y[i] += (float)s * x[i])
KERNEL(sum, N, s += b[i])
KERNEL(dot, N, s += b[i] * c[i])
KERNEL(stencil, N, a[i] = s * (b[i] + b[i + 4] + b[i + 8]))
KERNEL(polynomial, N, a[i] = ((((b[i] * 1.1 + 1.2) * b[i] + 1.3) * b[i] + 1.4) * b[i] + 1.5) * b[i] + s)
KERNEL(divide, N, a[i] = b[i] / c[i])
KERNEL(distance, N, a[i] = sqrt(b[i] * b[i] + c[i] * c[i]))
KERNEL(strided, N / 2, a[i] = b[2L * i] * s + c[2L * i])
KERNEL(gather, N, a[i] = s * b[where[i]])
KERNEL(recurrence, N, a[i] = s = s * 0.5 + b[i])
/* clang-format on */

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double cycle_s(void) {
    long value = 1;
    double start = now();
    for (int i = 0; i < CHAIN / 50; i++)
        __asm__ volatile(".rept 50\n add %0, %0\n .endr" : "+r"(value));
    return (now() - start) / CHAIN;
}

/* The shortest of many batches is the one that nothing disturbed. */
static void measure(const char *name, void (*kernel)(void), int elements) {
    double batch_s = INFINITY, clock_s = INFINITY;
    for (double end = now() + SECONDS_EACH; now() < end;) {
        double start = now();
        for (int call = 0; call < CALLS; call++) {
            kernel();
            /* Or the next call would overlap this one's chain of dependencies. */
            __asm__ volatile("lfence" ::: "memory");
        }
        batch_s = fmin(batch_s, now() - start);
        clock_s = fmin(clock_s, cycle_s());
    }
    printf("%s %.4f\n", name, batch_s / clock_s / CALLS / elements);
}
#define MEASURE(name) measure(#name, name, name##_elements)

int main(void) {
    for (int i = 0; i < N + 8; i++)
        b[i] = c[i] = d[i] = 1 + 1e-3 * i;
    for (int i = 0; i < N; i++) {
        where[i] = i * 37 % N;
        x[i] = x[N + i] = y[i] = y[N + i] = 1;
    }
    MEASURE(scale);
    MEASURE(triad);
    MEASURE(daxpy);
    MEASURE(saxpy);
    MEASURE(sum);
    MEASURE(dot);
    MEASURE(stencil);
    MEASURE(polynomial);
    MEASURE(divide);
    MEASURE(distance);
    MEASURE(strided);
    MEASURE(gather);
    MEASURE(recurrence);
    return 0;
}
