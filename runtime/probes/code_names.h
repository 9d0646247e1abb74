/* Keeps up the names of code that no ELF file describes: Python's, and generated code. It comes
 * after the probes that hold addresses. */
#ifndef HR_CODE_NAMES_H
#define HR_CODE_NAMES_H

#include "runtime/threads/probe.h"

extern struct hr_probe hr_code_names_probe;

#endif
