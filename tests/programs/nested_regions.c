/* Four threads, in teams of two within a team of two, each work for a tenth of a second. Then the
 * same threads work for another caller. */
#include "burn.h"

#include <omp.h>

BURNER(burn)

__attribute__((noinline)) void inner(void) {
#pragma omp parallel num_threads(2)
    burn(0.1);
    __asm__ volatile("");
}

__attribute__((noinline)) void outer(void) {
#pragma omp parallel num_threads(2)
    inner();
    __asm__ volatile("");
}

int main(void) {
    omp_set_max_active_levels(2);
    outer();
    inner();
}
