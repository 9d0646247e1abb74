/* Finds the calls of allocators in machine code. A large block costs its time where it is touched,
 * so samples hardly ever fall on the line that allocates it. */
#ifndef HR_POSTPROC_SYMBOLS_ALLOCATIONS_H
#define HR_POSTPROC_SYMBOLS_ALLOCATIONS_H

#include "postproc/symbols/extents.h"

enum hr_allocator_role { HR_NO_ALLOCATOR, HR_ALLOCATES, HR_FREES };

/* Of a linker's name, which may end in "@plt". */
enum hr_allocator_role hr_allocator_role_of(const char *symbol);

struct hr_allocator_call {
    int32_t function; /* Its row of /functions. */
    uint64_t address;
};

/* Those in the image's rows of /functions that have a line, up to a bound. The caller frees it. */
GArray *hr_find_allocator_calls(const struct hr_image *image, struct hr_extents *extents,
                                const struct hr_profile *profile);

#endif
