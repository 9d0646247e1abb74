/* Finds the function that starts an OpenMP region under libgomp, in a file without symbols. The
 * region's body is known by the call to libgomp that follows its address. */
#ifndef HR_POSTPROC_SYMBOLS_FORKS_H
#define HR_POSTPROC_SYMBOLS_FORKS_H

#include "postproc/symbols/extents.h"

struct hr_forks;

/* Both must outlive the result. */
struct hr_forks *hr_forks_new(const struct hr_image *image, struct hr_extents *extents);
void hr_forks_free(struct hr_forks *forks);

/* False if the function that starts at `body` is no body of a region. */
bool hr_find_forker(struct hr_forks *forks, uint64_t body, struct hr_extent *forker);

#endif
