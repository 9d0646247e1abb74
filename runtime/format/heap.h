/* Memory for profiles, and for all else that a save needs. Inside a measured program this must not
 * be malloc: the program's may have no locks, or be interrupted by the signal that asks for the
 * save. So the preloaded library and its plugins link heap_mapped.c in place of heap_malloc.c. */
#ifndef HR_FORMAT_HEAP_H
#define HR_FORMAT_HEAP_H

#include <stddef.h>

/* As reallocarray, for a size above 0. `block` may be NULL. */
void *hr_heap_resize(void *block, size_t count, size_t size);

void hr_heap_free(void *block);

/* Makes a block of the caller's aligned memory, less a header. It can be resized and freed like any
 * other, which leaves that memory alone. With malloc there is no need, and the result is NULL. */
enum { HR_HEAP_HEADER_BYTES = 32 };
void *hr_heap_borrow(void *memory, size_t bytes);

#endif
