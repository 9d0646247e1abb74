/* Where a module's functions begin and end, from its symbols, its PLT and its unwind tables. */
#ifndef HR_POSTPROC_SYMBOLS_EXTENTS_H
#define HR_POSTPROC_SYMBOLS_EXTENTS_H

#include "postproc/symbols/image.h"

#include <glib.h>

/* Its text lives as long as the hr_extents that it came from. */
struct hr_extent {
    uint64_t start, size;
    const char *symbol; /* "" where only the unwind tables know the function. */
    const char *file;   /* The source file of a local symbol, or "". */
};

struct hr_extents;

/* The image must outlive the result. */
struct hr_extents *hr_extents_new(const struct hr_image *image);
void hr_extents_free(struct hr_extents *extents);

/* Finds the function whose bounds hold the address, never one that is merely near. */
bool hr_extent_at(struct hr_extents *extents, uint64_t address, struct hr_extent *extent);

/* The addresses of the functions and PLT stubs whose symbols begin with `prefix`, as an array of
 * uint64_t that the caller frees. */
GArray *hr_starts_named(struct hr_extents *extents, const char *prefix);

#endif
