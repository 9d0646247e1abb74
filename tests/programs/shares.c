/* Spends 60%, 30% and 10% of its time in three functions. -DTHIRTY=1.2 makes the second 20% slower.
 */
#include <stdio.h>
#include <stdlib.h>

#ifndef THIRTY
#define THIRTY 1.0
#endif

#define KERNEL(name, iterations)                                                                   \
    __attribute__((noinline)) static double name(double x) {                                       \
        for (long i = 0; i < (long)(iterations); i++)                                              \
            x = x * 0.9999999 + 1e-9;                                                              \
        return x;                                                                                  \
    }

KERNEL(sixty, 6e6)
KERNEL(thirty, 3e6 * THIRTY)
KERNEL(ten, 1e6)

int main(int argc, char **argv) {
    double x = argc;
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 100; round > 0; round--)
        x = ten(thirty(sixty(x)));
    printf("%g\n", x);
    return 0;
}
