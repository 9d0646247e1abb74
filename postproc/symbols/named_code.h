/* Resolves the addresses that the runtime has named itself: Python's, and generated code. */
#ifndef HR_POSTPROC_SYMBOLS_NAMED_CODE_H
#define HR_POSTPROC_SYMBOLS_NAMED_CODE_H

#include "runtime/format/profile.h"

/* Whether the sorted /named_code describes a module, which then is no ELF file. */
bool hr_is_named_module(const struct hr_profile *profile, uint64_t module);

/* Fills in the locations that /named_code has, and adds their functions. */
void hr_resolve_named_code(struct hr_profile *profile);

#endif
