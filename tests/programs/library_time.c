/* Spends 0.15 s of CPU time in each of memcpy, sin and the vDSO, each from its own caller. */
#include "burn.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static char from[1 << 20], to[1 << 20];
static volatile size_t size = sizeof from;
static volatile double angle = 1;

__attribute__((noinline)) void copy(void) {
    for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;)
        for (int i = 0; i < 10; i++)
            memcpy(to, from, size); /* calls memcpy */
}

__attribute__((noinline)) void turn(void) {
    for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;)
        for (int i = 0; i < 10000; i++)
            angle = 1 + sin(angle); /* calls sin */
}

__attribute__((noinline)) void watch(void) {
    struct timespec now;
    for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv) {
    (void)argv;
    from[0] = (char)argc;
    copy();
    turn();
    watch();
    printf("%d\n", to[argc]);
    return 0;
}
