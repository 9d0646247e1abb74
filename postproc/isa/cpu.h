/* What is known of x86-64 processors, by their CPUID and by the names that compilers give them. */
#ifndef HR_POSTPROC_ISA_CPU_H
#define HR_POSTPROC_ISA_CPU_H

#include "runtime/format/schema.h"

#include <stdbool.h>

enum hr_vector_units { HR_ISA_UNKNOWN, HR_ISA_SSE2, HR_ISA_AVX, HR_ISA_AVX2, HR_ISA_AVX512 };

/* From the `vector_isa` of /machines. */
enum hr_vector_units hr_isa_named(const char *name);

/* The widest vectors of a target, as given to -march= or to Intel's -x. */
enum hr_vector_units hr_target_isa(const char *target);

struct hr_microarchitecture {
    const char *name;   /* As in "Zen 3". */
    const char *target; /* For -march= and llvm-mca's -mcpu=, as in "znver3". An older LLVM may
                           not know it. */
};

/* NULL for a processor that is not listed. */
const struct hr_microarchitecture *hr_microarchitecture(const struct hr_machine *machine);

/* Whether code with 512-bit vectors lowers the clock by enough to undo their gain at times. */
bool hr_slows_down_at_512_bits(const struct hr_microarchitecture *cpu);

#endif
