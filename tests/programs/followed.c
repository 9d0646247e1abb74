/* followed KERNEL: a loop over data in L1 that only its flags keep from being vectorised. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { LENGTH = 1024 };
static _Alignas(64) double first[LENGTH], second[LENGTH];
static volatile int length = LENGTH;

__attribute__((noinline)) double horner(int n, double *y, const double *x) {
    for (int i = 0; i < n; i++)
        y[i] = 1 + x[i] * (2 + x[i] * (3 + x[i] * (4 + x[i] * (5 + x[i] * (6 + x[i] * 7)))));
    return y[0];
}

__attribute__((noinline)) double squares(int n, const double *x) {
    double total = 0;
    for (int i = 0; i < n; i++)
        total += x[i] * x[i];
    return total;
}

__attribute__((noinline)) double roots(int n, double *y, const double *x) {
    for (int i = 0; i < n; i++)
        y[i] = sqrt(1 + x[i] * (2 + x[i] * (3 + x[i] * (4 + x[i] * (5 + x[i] * 6)))));
    return y[0];
}

int main(int argc, char **argv) {
    double total = 0;
    for (int i = 0; i < LENGTH; i++)
        first[i] = i;
    while (argc > 1 && clock() < CLOCKS_PER_SEC / 8)
        for (int i = 0; i < 2000; i++)
            total += !strcmp(argv[1], "horner")    ? horner(length, second, first)
                     : !strcmp(argv[1], "squares") ? squares(length, first)
                                                   : roots(length, second, first);
    printf("%g\n", total);
    return 0;
}
