#include "postproc/analysis/loops/haste.h"

#include <math.h>

/* The least allowance is enough for a program with a handful of hot loops, whose line would say
 * little without them. The most stays clear of the deadline at which the analysis is killed. */
static const double SHARE_OF_RUN = 0.005, LEAST_S = 0.13, MOST_S = 2;

/* On one core. Starting llvm-mca a few times comes before any simulation. */
static const double STARTS_S = 0.06, INSTRUCTION_S = 1.5e-6, CODE_BYTE_S = 1.5e-6;

static double allowed_s = INFINITY;

void hr_analyse_loops_in_haste(double elapsed_s) {
    allowed_s = fmin(fmax(SHARE_OF_RUN * elapsed_s, LEAST_S), MOST_S);
}

bool hr_is_in_haste(void) { return isfinite(allowed_s); }

bool hr_has_time_for_code(size_t bytes) { return CODE_BYTE_S * (double)bytes <= allowed_s; }

bool hr_has_time_to_simulate(size_t instructions) {
    return STARTS_S + INSTRUCTION_S * (double)instructions <= allowed_s;
}
