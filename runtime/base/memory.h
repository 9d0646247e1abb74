/* Memory for the program's threads: it leaves the program's heap alone, and pages cost nothing
 * until they are touched. */
#ifndef HR_MEMORY_H
#define HR_MEMORY_H

#include "runtime/base/base.h"

/* Zeroed and page-aligned, or NULL. Keeps errno. */
HR_EXPORT void *hr_allocate(size_t size);
HR_EXPORT void hr_deallocate(void *memory, size_t size);

/* Fills a pointer that starts as NULL, and returns it. Threads and signal handlers may race. */
void *hr_allocate_once(void **pointer, size_t size);

#endif
