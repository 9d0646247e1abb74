/* Recognises a library that is linked into a module by a text of its own. */
#ifndef HR_CONSTANTS_H
#define HR_CONSTANTS_H

#include "runtime/code/modules.h"

/* Whether a string in the module's read-only data ends in `text`. The caller holds the loader's
 * lock and hr_modules_lock. */
bool hr_has_constant(const struct hr_loaded_module *module, const char *text);

#endif
