/* Programs that a setting makes faster.
 *
 *   tunable faults     takes 4 MiB from malloc, fills it and gives it back, 150 times
 *   tunable schedule   a loop with schedule(runtime) whose first half has all the work, as sleep
 */
#define _DEFAULT_SOURCE
#include "nap.h"

static void *volatile seen;

static void faults(void) {
    enum { BLOCKS = 64, BYTES = 65536 };
    void *blocks[BLOCKS];
    for (int round = 0; round < 150; round++) {
        for (int i = 0; i < BLOCKS; i++)
            seen = blocks[i] = memset(malloc(BYTES), 1, BYTES);
        for (int i = 0; i < BLOCKS; i++)
            free(blocks[i]);
    }
}

static void schedule(void) {
#pragma omp parallel for schedule(runtime)
    for (int i = 0; i < 16; i++)
        nap(i < 8 ? 20 : 0);
}

int main(int argc, char **argv) {
    play((struct scenario[]){{"faults", faults}, {"schedule", schedule}, {0}},
         argc > 1 ? argv[1] : "");
    return 0;
}
