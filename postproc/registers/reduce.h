/* Replaces /registers, which may hold the program's data, with the addresses and counts of loops.
 */
#ifndef HR_POSTPROC_REGISTERS_REDUCE_H
#define HR_POSTPROC_REGISTERS_REDUCE_H

#include "runtime/format/profile.h"

/* The profile is resolved, and its shared tables are sorted. */
void hr_reduce_registers(struct hr_profile *profile);

#endif
