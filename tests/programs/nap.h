/* Work that sleeps has a known length however many threads share the cores. */
#ifndef NAP_H
#define NAP_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline void nap(long milliseconds) {
    struct timespec length = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    nanosleep(&length, NULL);
}

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Runs the scenario of that name, from a list that ends in a null one. */
static inline void play(const struct scenario *scenarios, const char *name) {
    while (scenarios->name && strcmp(scenarios->name, name) != 0)
        scenarios++;
    if (!scenarios->name) {
        fprintf(stderr, "no scenario %s\n", name);
        exit(2);
    }
    scenarios->run();
}

static inline void expect(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "wrong: %s\n", what);
        exit(1);
    }
}

#endif
