/* Spends its time in one function, which gcc -O3 turns into scale.constprop.0. */
#include <stdio.h>

__attribute__((noinline)) static double scale(double x, double factor) {
    for (int i = 0; i < 1000000; i++)
        x = x * factor + 1e-9;
    return x;
}

int main(int argc, char **argv) {
    (void)argv;
    double x = argc;
    for (int round = 0; round < 150; round++)
        x = scale(x, 0.9999999);
    printf("%g\n", x);
    return 0;
}
