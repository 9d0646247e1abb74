/* A job waits for its closing line, so the process that works it out costs only what findings use,
 * and leaves the loops to the report if that would take too long. It decides by the amount of work
 * and not by the clock, so one profile always gets the same line. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_HASTE_H
#define HR_POSTPROC_ANALYSIS_LOOPS_HASTE_H

#include <stdbool.h>
#include <stddef.h>

/* For all later analyses of this process, whose job ran for `elapsed_s`. */
void hr_analyse_loops_in_haste(double elapsed_s);

bool hr_is_in_haste(void);

/* Whether there is time for the loops in so much machine code, before it is decoded. */
bool hr_has_time_for_code(size_t bytes);

/* Whether there is time for llvm-mca to simulate so many instructions. */
bool hr_has_time_to_simulate(size_t instructions);

#endif
