/* Reads a spool of any size, with its large tables packed as those of a file are. */
#ifndef HR_POSTPROC_STORE_SPOOLED_H
#define HR_POSTPROC_STORE_SPOOLED_H

#include "postproc/store/streamed.h"

/* As hr_spool_read, but the large tables go into `streamed`, which starts as NULLs and which the
 * caller frees even on failure. If `streamed` is NULL, they are only checked. */
bool hr_load_spool(const char *folder, struct hr_profile *profile,
                   hr_packed *streamed[HR_TABLE_COUNT], struct hr_error *error);

#endif
