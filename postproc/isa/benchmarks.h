/* Loops that time the CPU which runs this program. They are in assembly, so that no compiler or
 * flag changes what they measure. */
#ifndef HR_POSTPROC_ISA_BENCHMARKS_H
#define HR_POSTPROC_ISA_BENCHMARKS_H

#include <stdbool.h>
#include <stddef.h>

enum { HR_TRIAD_ALIGNMENT = 64, HR_CHAIN_CYCLES = 100 };

/* False if this program was built for another instruction set. Then the others do nothing. */
bool hr_isa_has_benchmarks(void);

/* a = b + c in the widest vectors, where the three arrays of `bytes` each follow one another. Both
 * `a` and `bytes` are multiples of HR_TRIAD_ALIGNMENT, and `bytes` is not 0. */
void hr_isa_run_triad(void *a, size_t bytes);

/* Takes HR_CHAIN_CYCLES for each round, at any clock rate. */
void hr_isa_run_chain(size_t rounds);

#endif
