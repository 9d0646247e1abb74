/* Loops over arrays of any size, whose gain from vectors depends on where those lie.
 *
 *   arrays KERNEL[,KERNEL...] KIB MILLIONS
 *
 * runs the kernels in turn, each for MILLIONS million elements, with KIB KiB in each array. It
 * prints the seconds that this took. With -fopenmp, threads share each loop. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef REAL
#define REAL double
#endif
#ifdef _OPENMP
#define SHARED _Pragma("omp parallel for")
#else
#define SHARED
#endif

enum { ARRAYS = 9, WIDTH = 500, TILE = 8192, REPEATS = 20, SHORT = 6 };
typedef REAL real;
static real *arrays[ARRAYS], result;
static volatile long short_length = SHORT;

/* Each kernel gets all the arrays, and uses some. */
#define IN __attribute__((unused)) const real *restrict
#define OUT __attribute__((unused)) real *restrict
#define KERNEL(name)                                                                               \
    __attribute__((noinline)) static void name(long n, OUT a, IN b, IN c, IN d, IN e, IN f, IN g,  \
                                               IN h, IN k)
#define EACH for (long i = 0; i < n; i++)

/* clang-format off */
KERNEL(axpy) { SHARED EACH a[i] += (real)1e-3 * b[i]; }
KERNEL(product) { SHARED EACH a[i] = b[i] * c[i] + d[i]; }
KERNEL(reverse) { for (long i = n - 1; i >= 0; i--) a[i] = b[i] - 2 * c[i]; }
KERNEL(streams) { SHARED EACH a[i] = b[i] * c[i] + d[i] * e[i] + f[i] * g[i] + h[i] * k[i]; }
KERNEL(dot) { real sum = 0; EACH sum += b[i] * c[i]; result += sum; }
KERNEL(divide) { SHARED EACH a[i] = b[i] / c[i]; }
KERNEL(norm) { SHARED EACH a[i] = (real)sqrt(b[i] * b[i] + c[i] * c[i]); }
KERNEL(recurrence) { real last = 0; EACH a[i] = last = last / 2 + b[i]; }
/* clang-format on */

KERNEL(series) {
    SHARED EACH {
        real x = b[i], y = x * x, odd = 1, even = 2;
#pragma GCC unroll 8
        for (int term = 1; term <= 8; term++) {
            odd = odd * y + (real)0.5;
            even = even * y + (real)0.25;
        }
        a[i] = odd * x + even;
    }
}

KERNEL(jacobi) {
    SHARED for (long row = 1; row < n / WIDTH - 1; row++) {
        for (long i = row * WIDTH + 1; i < (row + 1) * WIDTH - 1; i++)
            a[i] = (real)0.25 * (b[i - 1] + b[i + 1] + b[i - WIDTH] + b[i + WIDTH]);
    }
}

/* Goes over each tile many times, so that it stays in L2. It covers the arrays in REPEATS calls. */
KERNEL(tiled) {
    static long start;
    for (long done = 0; done < n; done += (long)TILE * REPEATS, start = (start + TILE) % (n - TILE))
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            for (long i = start; i < start + TILE; i++)
                a[i] += (real)1e-3 * b[i] * c[i];
            __asm__ volatile("" ::: "memory");
        }
}

KERNEL(short_rows) {
    long length = short_length;
    for (long start = 0; start + length <= n; start += length) {
        for (long i = start; i < start + length; i++)
            a[i] = b[i] * c[i] + d[i];
        __asm__ volatile("" ::: "memory");
    }
}

typedef void kernel(long, real *, IN, IN, IN, IN, IN, IN, IN, IN);
#define NAMED(name, arrays)                                                                        \
    { #name, name, arrays }
static const struct named {
    const char *name;
    kernel *run;
    int arrays;
} kernels[] = {NAMED(axpy, 2),   NAMED(product, 4), NAMED(reverse, 3), NAMED(streams, 9),
               NAMED(dot, 3),    NAMED(divide, 3),  NAMED(norm, 3),    NAMED(recurrence, 2),
               NAMED(series, 2), NAMED(jacobi, 2),  NAMED(tiled, 3),   NAMED(short_rows, 4)};
enum { KERNELS = sizeof kernels / sizeof *kernels };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The arrays start at different places in a page, and at no line's start, as malloc leaves them. */
static void fill_arrays(int count, long n) {
    for (int array = 0; array < count; array++) {
        if (arrays[array])
            continue;
        long skipped = 80L * array;
        real *block = malloc((n + skipped) * sizeof(real));
        real *values = arrays[array] = block + skipped;
        SHARED EACH values[i] = (real)0.5;
    }
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    long n = strtol(argv[2], NULL, 10) * 1024 / (long)sizeof(real);
    kernel *chosen[KERNELS];
    int count = 0;
    for (char *name = strtok(argv[1], ","); name && count < KERNELS; name = strtok(NULL, ","))
        for (const struct named *known = kernels; known < kernels + KERNELS; known++)
            if (strcmp(name, known->name) == 0) {
                chosen[count++] = known->run;
                fill_arrays(known->arrays, n);
            }
    real **x = arrays;
    double start = now();
    for (long left = strtol(argv[3], NULL, 10) * 1000000; left > 0; left -= n)
        for (int i = 0; i < count; i++)
            chosen[i](n, x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8]);
    printf("Loop time of %.4f\n", now() - start);
    return count == 0 || result < 0;
}
