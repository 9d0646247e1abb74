/* Completes the pointers that loops load from the heap. A sample shows one only while it is in a
 * register, but nearly always shows its home: the address that it is loaded from. */
#ifndef HR_POSTPROC_REGISTERS_HOMES_H
#define HR_POSTPROC_REGISTERS_HOMES_H

#include "postproc/registers/solution.h"

/* The samples of one thread in one loop. */
struct hr_visit {
    const struct hr_formulas *formulas;
    const struct hr_whole_sample *const *samples;
    struct hr_solution *solutions;
    size_t count;
};

/* What all samples of a rank, in any loop, agree to be in a home is given to the others. If a loop
 * always takes a pointer from one home and no sample shows it, it gets a stand-in: an address of
 * its own, above all real ones. The size of the array does not depend on where it lies. */
void hr_complete_pointers(const struct hr_visit *visits, size_t count);

#endif
