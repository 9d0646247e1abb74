/* Fills /source_files with what later tells whether a file is the source that was run. */
#ifndef HR_POSTPROC_SYMBOLS_SOURCE_FILES_H
#define HR_POSTPROC_SYMBOLS_SOURCE_FILES_H

#include "runtime/format/profile.h"

#include <glib.h>

/* Adds a row for each file of a resolved profile that has none, by reading it. It gives up on those
 * that it has not reached after a second. `marks` leads from a pointer to a module's id to what
 * hr_debug_marks gave for it. */
void hr_record_source_files(struct hr_profile *profile, GHashTable *marks);

#endif
