/* The line of Python from which a thread has called MPI. */
#ifndef HR_PYTHON_CALL_SITE_H
#define HR_PYTHON_CALL_SITE_H

#include "runtime/base/base.h"

/* In mpi4py, or where ctypes and cffi make their calls. */
HR_EXPORT bool hr_is_in_python_binding(uintptr_t address);

/* The address, from named_code.h, of the calling thread's innermost line outside mpi4py, or 0.
 * It reads the thread's frames directly, so only for a call from a binding, during which they stand
 * still. A line that it has seen before takes no system call. */
HR_EXPORT uintptr_t hr_python_call_site(void);

#endif
