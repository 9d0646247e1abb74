/* Changes what the loader has bound a module's references to. */
#ifndef HR_REFERENCES_H
#define HR_REFERENCES_H

#include "runtime/base/dynamic.h"

/* Puts `target` in the word at an offset from the module's bias, if the loader could write there.
 * The module is fully relocated, and the caller is in dl_iterate_phdr. */
void hr_rebind(const struct dl_phdr_info *module, uintptr_t offset, const void *target);

#endif
